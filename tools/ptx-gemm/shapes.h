// Lists of shapes, as people type them and as spreadsheets save them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ptxkit/result.h"

namespace ptxkit::tool {

struct Shape {
  std::string group;
  std::string name;
  std::int64_t m = 0, n = 0, k = 0;
  /// 0 if the file does not say.
  std::int64_t batch = 0;
  /// Of each group, for a grouped product. m is their sum.
  std::vector<int> groupRows;
};

struct ShapeList {
  std::vector<Shape> shapes;
  /// Columns of the file that mean nothing here.
  std::vector<std::string> ignoredColumns;
};

/// "4096x4096x4096", as M, N and K.
Result<Shape> parseShape(std::string_view text);

/// A table with the columns m, n and k, and perhaps name, class and batch. Messages call it `file`.
Result<ShapeList> parseShapes(std::string_view bytes, std::string_view file);
/// The same with a column rows_of_each_expert, of counts between spaces, in the place of m.
Result<ShapeList> parseGroupedShapes(std::string_view bytes, std::string_view file);

/// Those in one of `groups` or with one of `names`; all if both are empty. A group or name that
/// matches nothing is an error.
Result<std::vector<Shape>> selectShapes(const std::vector<Shape>& shapes,
                                        const std::vector<std::string>& groups,
                                        const std::vector<std::string>& names);

}  // namespace ptxkit::tool
