#pragma once

constexpr int kValue = 1111;
