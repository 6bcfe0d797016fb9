#include "ptx-gemm/expression.h"

#include <algorithm>
#include <optional>

#include "support/text.h"
#include "support/try.h"

namespace ptxkit::tool {
namespace {

using Value = std::int64_t;

struct Operator {
  std::string_view symbol;
  int precedence;
};

// A symbol comes before any that it starts with.
constexpr Operator kOperators[] = {{"||", 1}, {"&&", 2}, {"==", 3}, {"!=", 3}, {"<=", 4},
                                   {">=", 4}, {"<", 4},  {">", 4},  {"+", 5},  {"-", 5},
                                   {"*", 6},  {"/", 6},  {"%", 6}};
constexpr std::string_view kFunctions[] = {"cdiv", "roundup", "min", "max"};
constexpr std::string_view kWordCharacters = "abcdefghijklmnopqrstuvwxyz0123456789_";
constexpr int kDeepestNesting = 64;

/// Wide enough that no operation on two Values overflows it.
__extension__ using Wide = __int128;

/// Empty for a division by zero.
std::optional<Wide> apply(std::string_view operation, Wide a, Wide b) {
  if (operation == "||") return a != 0 || b != 0;
  if (operation == "&&") return a != 0 && b != 0;
  if (operation == "==") return a == b;
  if (operation == "!=") return a != b;
  if (operation == "<=") return a <= b;
  if (operation == ">=") return a >= b;
  if (operation == "<") return a < b;
  if (operation == ">") return a > b;
  if (operation == "+") return a + b;
  if (operation == "-") return a - b;
  if (operation == "*") return a * b;
  if (operation == "min") return std::min(a, b);
  if (operation == "max") return std::max(a, b);
  if (b == 0) return std::nullopt;
  if (operation == "/") return a / b;
  if (operation == "%") return a % b;
  const Wide roundedUp = a / b + (a % b != 0 && (a < 0) == (b < 0) ? 1 : 0);
  return operation == "cdiv" ? roundedUp : roundedUp * b;
}

class Parser {
 public:
  Parser(std::string_view expression, const Variables& variables)
      : given_(expression), text_(toLower(expression)), rest_(text_), variables_(variables) {}

  Result<Value> whole() {
    PTXKIT_TRY_ASSIGN(const Value value, binary(0, 0));
    if (!trim(rest_).empty()) return expected("an operator");
    return value;
  }

 private:
  Error wrong(std::string_view what, std::string remedy) const {
    return {ErrorCode::InvalidArgument, strFormat("in '{}', {}", given_, what), std::move(remedy)};
  }

  Error expected(std::string_view what) const {
    const std::string_view rest = trim(rest_);
    return wrong(strFormat("{} is missing {}", what,
                           rest.empty() ? "at the end" : strFormat("before '{}'", rest)),
                 "write an integer expression, such as cdiv(n, 128) * 2");
  }

  bool accept(std::string_view symbol) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }

  Result<Value> combine(std::string_view operation, Value a, Value b) const {
    const std::optional<Wide> result = apply(operation, a, b);
    if (!result) return wrong("a divisor is 0", "change the expression");
    if (*result != static_cast<Value>(*result)) {
      return wrong("a value does not fit 64 bits", "change the expression");
    }
    return static_cast<Value>(*result);
  }

  /// Operands joined by operators that bind more tightly than `looser`.
  Result<Value> binary(int looser, int depth) {
    PTXKIT_TRY_ASSIGN(Value left, operand(depth));
    while (true) {
      const auto* next = std::ranges::find_if(kOperators, [&](const Operator& candidate) {
        return trim(rest_).starts_with(candidate.symbol);
      });
      if (next == std::end(kOperators) || next->precedence <= looser) return left;
      accept(next->symbol);
      PTXKIT_TRY_ASSIGN(const Value right, binary(next->precedence, depth));
      PTXKIT_TRY_ASSIGN(left, combine(next->symbol, left, right));
    }
  }

  /// An expression, then `closer`.
  Result<Value> inner(std::string_view closer, int depth) {
    PTXKIT_TRY_ASSIGN(const Value value, binary(0, depth + 1));
    if (!accept(closer)) return expected(strFormat("'{}'", closer));
    return value;
  }

  Result<Value> operand(int depth) {
    if (depth > kDeepestNesting) return wrong("the nesting is too deep", "simplify it");
    if (accept("(")) return inner(")", depth);
    if (accept("-")) {
      PTXKIT_TRY_ASSIGN(const Value value, operand(depth + 1));
      return combine("-", 0, value);
    }
    const std::string_view word = rest_.substr(0, rest_.find_first_not_of(kWordCharacters));
    if (word.empty()) return expected("a number or a name");
    rest_.remove_prefix(word.size());
    if (const auto number = parseInteger(word)) return *number;
    if (const auto known = variables_.find(word); known != variables_.end()) return known->second;
    if (std::ranges::find(kFunctions, word) == std::end(kFunctions)) return unknown(word);

    if (!accept("(")) return expected("'('");
    PTXKIT_TRY_ASSIGN(const Value first, inner(",", depth));
    PTXKIT_TRY_ASSIGN(const Value second, inner(")", depth));
    return combine(word, first, second);
  }

  Error unknown(std::string_view word) const {
    std::vector<std::string> names;
    for (const auto& [name, value] : variables_) names.push_back(name);
    for (const std::string_view function : kFunctions) names.push_back(strFormat("{}()", function));
    return wrong(strFormat("'{}' is not known", word), "use numbers and " + join(names, ", "));
  }

  std::string_view given_;
  std::string text_;
  std::string_view rest_;
  const Variables& variables_;
};

}  // namespace

Result<std::int64_t> evaluate(std::string_view expression, const Variables& variables) {
  return Parser(expression, variables).whole();
}

std::vector<std::string> splitList(std::string_view text) {
  std::vector<std::string> items;
  if (trim(text).empty()) return items;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(') ++depth;
    if (text[i] == ')') --depth;
    if (text[i] != ',' || depth != 0) continue;
    items.emplace_back(trim(text.substr(start, i - start)));
    start = i + 1;
  }
  items.emplace_back(trim(text.substr(start)));
  return items;
}

}  // namespace ptxkit::tool
