#include "formula.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace {

constexpr Builtin kBuiltins[] = {{"cos", ::cos},     {"exp", ::exp},  {"fabs", ::fabs},
                                 {"floor", ::floor}, {"log", ::log},  {"sin", ::sin},
                                 {"sqrt", ::sqrt},   {"tanh", ::tanh}};

constexpr std::size_t kLongestFormula = 2000;

Node makeNode(Node::Kind kind, std::vector<Node> operands = {}, char symbol = 0) {
  Node node;
  node.kind = kind;
  node.symbol = symbol;
  node.operands = std::move(operands);
  return node;
}

class Parser {
 public:
  explicit Parser(const std::string& text) : text_(text) {}

  Formula formula() {
    if (text_.size() > kLongestFormula) fail("the formula is too long");
    Node root = sum();
    if (peek() != '\0') fail("expected an operator");
    return {std::move(root), arrays_};
  }

 private:
  Node sum() { return chain("+-", &Parser::product); }
  Node product() { return chain("*/%", &Parser::factor); }

  Node chain(std::string_view symbols, Node (Parser::*operand)()) {
    Node left = (this->*operand)();
    while (symbols.find(peek()) != std::string_view::npos) {
      const char symbol = text_[at_++];
      left = makeNode(Node::Kind::Binary, {left, (this->*operand)()}, symbol);
    }
    return left;
  }

  Node factor() {
    if (accept('-')) return makeNode(Node::Kind::Negate, {factor()});
    Node base = atom();
    return accept('^') ? makeNode(Node::Kind::Binary, {base, factor()}, '^') : base;
  }

  Node atom() {
    if (accept('(')) return closed(sum());
    if (std::isalpha(peek()) != 0) return named();
    Node node;
    char* end = nullptr;
    node.number = std::strtof(&text_[at_], &end);
    if (end == &text_[at_]) fail("expected a number, a name or '('");
    at_ = end - text_.data();
    return node;
  }

  Node named() {
    const std::size_t start = at_;
    while (std::isalnum(static_cast<unsigned char>(text_[at_])) != 0) ++at_;
    const std::string name = text_.substr(start, at_ - start);
    if (!accept('(')) {
      Node node = makeNode(Node::Kind::Array);
      node.array = std::find(arrays_.begin(), arrays_.end(), name) - arrays_.begin();
      if (node.array == arrays_.size()) arrays_.push_back(name);
      return node;
    }
    for (const Builtin& builtin : kBuiltins) {
      if (name != builtin.name) continue;
      Node node = makeNode(Node::Kind::Call, {closed(sum())});
      node.function = &builtin;
      return node;
    }
    at_ = start;
    fail("unknown function '" + name + "'");
  }

  Node closed(Node node) {
    if (!accept(')')) fail("expected ')'");
    return node;
  }

  unsigned char peek() {
    while (text_[at_] == ' ') ++at_;
    return text_[at_];
  }

  bool accept(unsigned char symbol) {
    if (peek() != symbol) return false;
    ++at_;
    return true;
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw std::invalid_argument("column " + std::to_string(at_ + 1) + ": " + problem);
  }

  const std::string& text_;
  std::size_t at_ = 0;
  std::vector<std::string> arrays_;
};

}  // namespace

Formula parse(const std::string& text) { return Parser(text).formula(); }

double evaluate(const Node& node, const std::vector<double>& elements) {
  if (node.kind == Node::Kind::Number) return node.number;
  if (node.kind == Node::Kind::Array) return elements[node.array];
  const double a = evaluate(node.operands[0], elements);
  if (node.kind == Node::Kind::Negate) return -a;
  if (node.kind == Node::Kind::Call) return node.function->onHost(a);
  const double b = evaluate(node.operands[1], elements);
  switch (node.symbol) {
    case '+':
      return a + b;
    case '-':
      return a - b;
    case '*':
      return a * b;
    case '/':
      return a / b;
    case '%':
      return std::fmod(a, b);
    default:
      return std::pow(a, b);
  }
}
