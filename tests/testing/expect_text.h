#pragma once

#include <gtest/gtest.h>

#include "support/text.h"

/// Shows the whole text when the part is missing.
#define EXPECT_HAS(text, part) EXPECT_PRED2(ptxkit::contains, text, part)
