#include "ptx-gemm/shapes.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <optional>

#include "ptx-gemm/csv.h"
#include "support/invalid.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::tool {
namespace {

constexpr double kLargestSize = std::numeric_limits<std::int32_t>::max();

/// 4096, 4096.0, 4096,00 or 4.096E+03, if it is a whole number.
std::optional<double> asDecimal(std::string text) {
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data(), end, value);
  if (failure != std::errc() || stop != end || value != std::floor(value)) return std::nullopt;
  return value;
}

/// 4,096, 4.096, 4 096 or 4'096, perhaps with zeros for decimals.
std::optional<double> asGrouped(std::string_view text) {
  const std::size_t first = text.find_first_of(",. '_");
  if (first == 0 || first > 3 || text.front() == '0') return std::nullopt;
  const char mark = text[first];
  std::string digits(text.substr(0, first));
  text.remove_prefix(first);
  while (text.size() >= 4 && text.front() == mark) {
    digits += text.substr(1, 3);
    text.remove_prefix(4);
  }
  const bool zeroDecimals = text.size() > 1 && text.front() != mark &&
                            contains(",.", text.substr(0, 1)) &&
                            text.find_first_not_of('0', 1) == std::string_view::npos;
  if (!parseInteger(digits) || !(text.empty() || zeroDecimals)) return std::nullopt;
  return asDecimal(digits);
}

Result<std::int64_t> parseSize(std::string_view what, std::string_view given, int least = 1) {
  std::string_view text = trim(given);
  // A spreadsheet marks a number that is to stay text with an apostrophe.
  if (text.starts_with('+') || text.starts_with('\'')) text.remove_prefix(1);
  const std::optional<double> decimal = asDecimal(std::string(text)), grouped = asGrouped(text);
  if (decimal && grouped && decimal != grouped) {
    return invalid(
        strFormat("{} is '{}', which may mean {} or {}", what, given, *decimal, *grouped),
        "write it with digits only");
  }
  if (!decimal && !grouped) {
    return invalid(given.empty() ? strFormat("{} is empty", what)
                                 : strFormat("{} is '{}', which is no whole number", what, given),
                   "write a size such as 4096");
  }
  const double size = decimal ? *decimal : *grouped;
  if (size < least || size > kLargestSize) {
    return invalid(strFormat("{} is {}", what, given),
                   strFormat("give a size from {} to {:.0f}", least, kLargestSize));
  }
  return static_cast<std::int64_t>(size);
}

constexpr const char* kRowsColumn = "rows_of_each_expert";

Result<void> parseGroupRows(std::string counts, Shape& shape) {
  std::ranges::replace_if(counts, [](char c) { return contains("\t\n;[]", {&c, 1}); }, ' ');
  for (std::string_view count : split(counts, ' ')) {
    if (count.ends_with(',')) count.remove_suffix(1);
    if (count.empty()) continue;
    if (contains(count, ",")) {
      return invalid(strFormat("'{}' may be one count of rows or several", count),
                     "write each with digits only, and put spaces between them");
    }
    const std::string what = strFormat("expert {}'s count of rows", shape.groupRows.size() + 1);
    PTXKIT_TRY_ASSIGN(const std::int64_t rows, parseSize(what, count, 0));
    shape.groupRows.push_back(static_cast<int>(rows));
    shape.m += rows;
  }
  if (shape.m > 0) return {};
  return invalid("no expert has a row", "list each expert's rows, such as 12 0 7");
}

/// What a heading stands for; empty if nothing.
std::string columnNamed(std::string_view heading) {
  static const std::map<std::string, std::string> kColumns{
      {"m", "m"},         {"n", "n"},           {"k", "k"},        {"batch", "batch"},
      {"name", "name"},   {"label", "name"},    {"layer", "name"}, {"class", "class"},
      {"group", "class"}, {"category", "class"}};
  if (heading.starts_with('#')) heading = trim(heading.substr(1));
  std::string lower = toLower(heading);
  std::ranges::replace(lower, ' ', '_');
  if (lower == kRowsColumn) return lower;
  const auto found = kColumns.find(lower);
  return found == kColumns.end() ? "" : found->second;
}

/// `rows` is the column that gives m.
bool isHeader(const Record& record, const char* rows) {
  return std::ranges::all_of(
      std::initializer_list<const char*>{rows, "n", "k"}, [&](const char* size) {
        return std::ranges::find(record.fields, size, columnNamed) != record.fields.end();
      });
}

/// The header and what follows it, split by the separator that finds a header; else nothing.
std::vector<Record> findTable(std::string_view text, const char* rows) {
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    std::vector<Record> records = readRecords(text, separator);
    records.erase(records.begin(), std::ranges::find_if(records, [&](const Record& record) {
                    return isHeader(record, rows);
                  }));
    if (!records.empty()) return records;
  }
  return {};
}

/// How many fields are left without the empty ones at the end.
std::size_t usedFields(const Record& record) {
  std::size_t count = record.fields.size();
  while (count > 0 && record.fields[count - 1].empty()) --count;
  return count;
}

class Table {
 public:
  explicit Table(const char* rows) : rows_(rows) {}

  Result<void> readHeader(const Record& header, std::vector<std::string>& ignored) {
    width_ = usedFields(header);
    for (std::size_t i = 0; i < width_; ++i) {
      std::string column = columnNamed(header.fields[i]);
      if ((column == "m" || column == kRowsColumn) && column != rows_) column.clear();
      if (column.empty() && !header.fields[i].empty()) ignored.push_back(header.fields[i]);
      if (!column.empty() && !columns_.emplace(column, i).second) {
        return invalid(strFormat("two columns give the {}", column), "remove or rename one");
      }
    }
    return {};
  }

  /// An empty row, a ruled line, a comment, or the header again.
  bool holdsNoShape(const Record& record) const {
    const bool blank = std::ranges::all_of(record.fields, [](const std::string& field) {
      return field.find_first_not_of("-=:`") == std::string::npos;
    });
    return !record.unclosed && (blank || record.comment || isHeader(record, rows_));
  }

  /// A spreadsheet's row of totals: it is labelled so, and it sums the rows above it.
  bool isTotal(const Record& record, const std::vector<Shape>& above) const {
    const std::string label = toLower(cell(record, "class") + " " + cell(record, "name"));
    std::int64_t sum = 0;
    for (const Shape& shape : above) sum += shape.k;
    const Result<std::int64_t> k = parseSize("k", cell(record, "k"));
    return above.size() > 1 && !record.unclosed && k && *k == sum &&
           (contains(label, "total") || contains(label, "sum"));
  }

  Result<Shape> readShape(const Record& record) const {
    if (record.unclosed) return invalid("a quote is never closed", "close it, or write it as \"\"");
    if (usedFields(record) > width_) {
      return invalid(
          strFormat("it has {} fields, but the header has {}", usedFields(record), width_),
          "put quotes around a field that holds the separator");
    }
    Shape shape{cell(record, "class"), cell(record, "name")};
    if (columns_.contains(kRowsColumn)) {
      PTXKIT_TRY(parseGroupRows(cell(record, kRowsColumn), shape));
    } else {
      PTXKIT_TRY_ASSIGN(shape.m, parseSize("m", cell(record, "m")));
    }
    PTXKIT_TRY_ASSIGN(shape.n, parseSize("n", cell(record, "n")));
    PTXKIT_TRY_ASSIGN(shape.k, parseSize("k", cell(record, "k")));
    if (const std::string batch = cell(record, "batch"); !batch.empty()) {
      PTXKIT_TRY_ASSIGN(shape.batch, parseSize("batch", batch));
    }
    if (shape.name.empty()) shape.name = strFormat("{}x{}x{}", shape.m, shape.n, shape.k);
    return shape;
  }

 private:
  std::string cell(const Record& record, const std::string& column) const {
    const auto found = columns_.find(column);
    const bool present = found != columns_.end() && found->second < record.fields.size();
    return present ? record.fields[found->second] : "";
  }

  const char* rows_;
  std::map<std::string, std::size_t> columns_;
  std::size_t width_ = 0;
};

/// Classes that differ only in letter case are one class, spelt as it first was.
void unifyGroup(Shape& row, const std::vector<Shape>& above) {
  const auto first = std::ranges::find(above, toLower(row.group),
                                       [](const Shape& shape) { return toLower(shape.group); });
  if (first != above.end()) row.group = first->group;
}

Result<void> checkAllKnown(const std::vector<std::string>& wanted, const std::vector<Shape>& shapes,
                           std::string Shape::* field, std::string_view what) {
  std::vector<std::string> known;
  for (const Shape& shape : shapes) {
    const std::string value = toLower(shape.*field);
    if (!value.empty() && std::ranges::find(known, value) == known.end()) known.push_back(value);
  }
  for (const std::string& word : wanted) {
    if (std::ranges::find(known, toLower(word)) != known.end()) continue;
    return Error(ErrorCode::NotFound, strFormat("no shape has the {} '{}'", what, word),
                 known.empty() ? strFormat("use a shapes file with a {} column", what)
                               : "choose from " + join(known, ", "));
  }
  return {};
}

Result<ShapeList> parseTable(std::string_view bytes, std::string_view file, const char* rows) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    return invalid(strFormat("'{}' is a workbook, not text", file), "save the sheet as CSV");
  }
  const std::vector<Record> records = findTable(decodeSpreadsheet(bytes), rows);
  if (records.empty()) {
    return invalid(strFormat("'{}' has no line that names the columns {}, n and k", file, rows),
                   strFormat("start it with a header such as class,name,{},n,k", rows));
  }
  const auto at = [&](const Record& record, const Error& error) {
    return invalid(strFormat("{}, line {}: {}", file, record.line, error.message()),
                   error.remedy());
  };
  ShapeList list;
  Table table(rows);
  if (const auto read = table.readHeader(records.front(), list.ignoredColumns); !read) {
    return at(records.front(), read.error());
  }
  for (const Record& record : records) {
    if (table.holdsNoShape(record) || table.isTotal(record, list.shapes)) continue;
    Result<Shape> shape = table.readShape(record);
    if (!shape) return at(record, shape.error());
    unifyGroup(*shape, list.shapes);
    list.shapes.push_back(*std::move(shape));
  }
  if (list.shapes.empty()) {
    return at(records.front(), invalid("no shape follows the header", "add a row for each shape"));
  }
  return list;
}

}  // namespace

Result<Shape> parseShape(std::string_view text) {
  const std::string lower = toLower(text);
  const std::vector<std::string_view> sizes = split(lower, contains(lower, "x") ? 'x' : ',');
  if (sizes.size() != 3) {
    return invalid(strFormat("'{}' is no shape", text), "write MxNxK, such as 4096x4096x4096");
  }
  Shape shape;
  PTXKIT_TRY_ASSIGN(shape.m, parseSize(strFormat("in the shape '{}', m", text), sizes[0]));
  PTXKIT_TRY_ASSIGN(shape.n, parseSize(strFormat("in the shape '{}', n", text), sizes[1]));
  PTXKIT_TRY_ASSIGN(shape.k, parseSize(strFormat("in the shape '{}', k", text), sizes[2]));
  shape.name = strFormat("{}x{}x{}", shape.m, shape.n, shape.k);
  return shape;
}

Result<ShapeList> parseShapes(std::string_view bytes, std::string_view file) {
  return parseTable(bytes, file, "m");
}

Result<ShapeList> parseGroupedShapes(std::string_view bytes, std::string_view file) {
  return parseTable(bytes, file, kRowsColumn);
}

Result<std::vector<Shape>> selectShapes(const std::vector<Shape>& shapes,
                                        const std::vector<std::string>& groups,
                                        const std::vector<std::string>& names) {
  if (groups.empty() && names.empty()) return shapes;
  PTXKIT_TRY(checkAllKnown(groups, shapes, &Shape::group, "class"));
  PTXKIT_TRY(checkAllKnown(names, shapes, &Shape::name, "name"));
  const auto among = [](const std::vector<std::string>& words, const std::string& value) {
    return std::ranges::find(words, toLower(value), toLower) != words.end();
  };
  std::vector<Shape> selected;
  for (const Shape& shape : shapes) {
    if (among(groups, shape.group) || among(names, shape.name)) selected.push_back(shape);
  }
  return selected;
}

}  // namespace ptxkit::tool
