// A formula over arrays of floats, applied element by element:
//
//   sum     = product {("+" | "-") product}
//   product = factor {("*" | "/" | "%") factor}
//   factor  = "-" factor | atom ["^" factor]
//   atom    = number | array | function "(" sum ")" | "(" sum ")"
#pragma once

#include <cstddef>
#include <string>
#include <vector>

/// A function of one number. LLVM has an intrinsic of the same name for each.
struct Builtin {
  const char* name;
  double (*onHost)(double);
};

struct Node {
  enum class Kind { Number, Array, Call, Negate, Binary };

  Kind kind = Kind::Number;
  float number = 0;
  /// An index into Formula::arrays.
  std::size_t array = 0;
  const Builtin* function = nullptr;
  /// One of + - * / % ^.
  char symbol = 0;
  std::vector<Node> operands;
};

struct Formula {
  Node root;
  /// The names used, in order of first use.
  std::vector<std::string> arrays;
};

/// Throws std::invalid_argument, with the column, for a mistake.
Formula parse(const std::string& text);

/// The value for one element of each array.
double evaluate(const Node& node, const std::vector<double>& elements);
