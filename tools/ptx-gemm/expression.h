// Integer arithmetic over named sizes, such as "cdiv(n, 128) * 2".
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ptxkit/result.h"

namespace ptxkit::tool {

using Variables = std::map<std::string, std::int64_t, std::less<>>;

/// Takes C's operators + - * / % == != < <= > >= && || and parentheses, and the functions cdiv,
/// roundup, min and max of two values. Letter case does not matter. Overflow is an error.
Result<std::int64_t> evaluate(std::string_view expression, const Variables& variables);

/// Splits at the commas that are outside parentheses, and trims. Blank text gives no items.
std::vector<std::string> splitList(std::string_view text);

}  // namespace ptxkit::tool
