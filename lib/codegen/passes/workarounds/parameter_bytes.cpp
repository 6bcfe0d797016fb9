// ptxas builds each word of a parameter or result from the narrow stores to it. At -O0 it forgets
// the bytes so far when it meets an instruction that it expands, such as a 64-bit `bfe`. So those
// stores wait, and stand together just before the call or the return.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

bool storesPartOfWord(StringRef line) {
  return line.starts_with("\tst.param.b8 \t") || line.starts_with("\tst.param.b16 \t") ||
         line.starts_with("\tst.param.v2.b8 \t");
}

bool endsStraightCode(StringRef line) {
  return line.starts_with("\tcall") || line.starts_with("\tret;") || line.starts_with("\tbra") ||
         line.starts_with("\t@") || line.starts_with("$L__BB") || line == "}";
}

class DeferredStores {
 public:
  // Gives the statements that keep the stored values, since their registers may be written again.
  std::string defer(StringRef line) {
    std::string copies;
    auto [store, values] = line.split(']');
    stores_ += store.str() + ']';
    for (std::size_t at = 0; (at = values.find("%r")) != StringRef::npos; ++count_) {
      const StringRef name = values.slice(at, values.find_first_not_of("%rsd0123456789", at));
      const int width = name.starts_with("%rs") ? 16 : name.starts_with("%rd") ? 64 : 32;
      copies += formatv("\t.reg .b{0} %held{1}; mov.b{0} %held{1}, {2};\n", width, count_, name);
      stores_ += formatv("{0}%held{1}", values.take_front(at), count_);
      values = values.drop_front(at + name.size());
    }
    stores_ += values.str() + '\n';
    return copies;
  }

  std::string take() { return std::exchange(stores_, {}); }

 private:
  std::string stores_;
  int count_ = 0;
};

}  // namespace

void gatherParameterBytes(std::string& ptx) {
  const StringRef text = ptx;
  if (!mentions(ptx, "st.param.b8") && !mentions(ptx, "st.param.b16") &&
      !mentions(ptx, "st.param.v2.b8")) {
    return;
  }
  std::string repaired;
  DeferredStores deferred;
  bool usersOwn = false;
  for (const StringRef line : split(text, '\n')) {
    if (line.ends_with(" inline asm")) usersOwn = line.ends_with("// begin inline asm");
    if (!usersOwn && storesPartOfWord(line)) {
      repaired += deferred.defer(line);
      continue;
    }
    if (!usersOwn && endsStraightCode(line)) repaired += deferred.take();
    repaired.append(line.data(), line.size()).push_back('\n');
  }
  repaired.pop_back();
  ptx = std::move(repaired);
}

}  // namespace ptxkit::passes::workarounds
