// Splits delimited text into fields.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ptxkit::tool {

struct Record {
  /// Where it starts, from 1.
  int line = 0;
  /// Without their quotes and the space around them.
  std::vector<std::string> fields;
  /// It starts with a # outside quotes.
  bool comment = false;
  /// A quote was still open at the end of the text.
  bool unclosed = false;
};

/// UTF-8 with LF line ends, from any of a spreadsheet's encodings.
std::string decodeSpreadsheet(std::string_view bytes);

/// A space as the separator stands for any run of spaces and tabs.
std::vector<Record> readRecords(std::string_view text, char separator);

}  // namespace ptxkit::tool
