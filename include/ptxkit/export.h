#pragma once

#define PTXKIT_API __attribute__((visibility("default")))
