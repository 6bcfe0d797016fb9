#include "ptx-gemm/csv.h"

#include <iconv.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "support/text.h"

namespace ptxkit::tool {
namespace {

/// Empty if the text is not in that encoding.
std::optional<std::string> toUtf8(std::string text, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (converter == reinterpret_cast<iconv_t>(-1)) return std::nullopt;
  std::string converted(3 * text.size(), '\0');
  char* in = text.data();
  char* out = converted.data();
  std::size_t inLeft = text.size(), outLeft = converted.size();
  iconv(converter, &in, &inLeft, &out, &outLeft);
  iconv_close(converter);
  if (inLeft > 0) return std::nullopt;
  converted.resize(converted.size() - outLeft);
  return converted;
}

class RecordReader {
 public:
  RecordReader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool done() const { return rest_.empty(); }

  Record next() {
    Record record{.line = line_, .comment = rest_.starts_with('#')};
    do {
      record.fields.emplace_back(trim(field(record)));
    } while (!done() && take() != '\n');
    return record;
  }

 private:
  char take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    if (c == '\n') ++line_;
    return c;
  }

  bool atSeparator() const {
    return rest_.front() == separator_ || (separator_ == ' ' && rest_.front() == '\t');
  }

  std::string field(Record& record) {
    while (rest_.starts_with(' ') || (separator_ != '\t' && rest_.starts_with('\t'))) take();
    std::string text = rest_.starts_with('"') && !record.comment ? quoted(record) : "";
    while (!done() && rest_.front() != '\n' && !atSeparator()) text += take();
    return text;
  }

  std::string quoted(Record& record) {
    std::string text;
    take();
    while (!done()) {
      const char c = take();
      if (c == '"' && !rest_.starts_with('"')) return text;
      text += c == '"' ? take() : c;
    }
    record.unclosed = true;
    return text;
  }

  std::string_view rest_;
  char separator_;
  int line_ = 1;
};

}  // namespace

std::string decodeSpreadsheet(std::string_view bytes) {
  std::string text = decodeText(bytes);
  // Excel on Windows saves plain CSV in the system's code page.
  if (!toUtf8(text, "UTF-8")) text = toUtf8(text, "WINDOWS-1252").value_or(text);
  std::ranges::replace(text, '\r', '\n');
  for (const std::string_view noBreakSpace : {"\u00A0", "\u202F"}) {
    for (std::size_t at = 0; (at = text.find(noBreakSpace, at)) != std::string::npos;) {
      text.replace(at, noBreakSpace.size(), " ");
    }
  }
  return text;
}

std::vector<Record> readRecords(std::string_view text, char separator) {
  std::vector<Record> records;
  for (RecordReader reader(text, separator); !reader.done();) records.push_back(reader.next());
  return records;
}

}  // namespace ptxkit::tool
