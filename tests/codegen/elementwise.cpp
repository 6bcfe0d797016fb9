#include "elementwise.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "support/text.h"

namespace ptxkit::test {
namespace {

struct Format {
  int exponentBits = 0;
  int fractionBits = 0;

  int bias() const { return (1 << (exponentBits - 1)) - 1; }
  Slot sign() const { return Slot{1} << (exponentBits + fractionBits); }
  Slot power(int exponent) const { return Slot(exponent + bias()) << fractionBits; }
  Slot infinity() const { return power(bias() + 1); }
};

std::optional<Format> formatOf(std::string_view type) {
  if (type == "half") return Format{5, 10};
  if (type == "bfloat") return Format{8, 7};
  if (type == "float") return Format{8, 23};
  if (type == "double") return Format{11, 52};
  return std::nullopt;
}

std::vector<Slot> specialFloats(Format f) {
  const Slot half = Slot{1} << (f.fractionBits - 1);
  std::vector<Slot> values;
  // Zero, denormals, the ends of the normal range, ties, whole numbers, infinity and NaN.
  for (const Slot size :
       {Slot{0}, Slot{1}, half, 2 * half - 1, 2 * half, f.power(-1) - 1, f.power(-1), f.power(0),
        f.power(0) + 1, f.power(0) + half, f.power(1), f.power(1) + half / 2, f.power(1) + half,
        f.power(f.fractionBits - 1) + 1, f.power(f.bias() / 2) + half, f.infinity() - 1,
        f.infinity(), f.infinity() + half}) {
    values.insert(values.end(), {size, size | f.sign()});
  }
  return values;
}

std::vector<Slot> specialIntegers() {
  std::vector<Slot> values;
  for (const Slot size :
       {0ULL, 1ULL, 2ULL, 3ULL, 127ULL, 150ULL, 1075ULL, 0x1000001ULL, 0x7FFFFFFFULL, 0x80000000ULL,
        0xFFFFFFFFULL, 0x20000000000001ULL, ~0ULL >> 1, 1ULL << 63, 24ULL, 32ULL, 64ULL, 1024ULL}) {
    values.insert(values.end(), {size, -size});
  }
  return values;
}

// Half are any bits at all, and half of a size at which most functions are interesting.
Slot randomValue(std::optional<Format> format, std::mt19937_64& random) {
  const Slot bits = random();
  const bool moderate = random() % 2 == 0;
  if (!format)
    return moderate ? bits % 81 - 40 : static_cast<std::int64_t>(bits) >> (random() % 64);
  if (!moderate) return bits & (2 * format->sign() - 1);
  const Slot kept = format->sign() | ((Slot{1} << format->fractionBits) - 1);
  return (bits & kept) | format->power(static_cast<int>(random() % 14) - 7);
}

std::vector<Slot> makePool(std::string_view type) {
  const std::optional<Format> format = formatOf(type);
  const std::vector<Slot> special = format ? specialFloats(*format) : specialIntegers();
  const std::size_t count = special.size();
  std::mt19937_64 random(type.size());
  std::vector<Slot> values(kMostOperands * kElements);
  for (Slot& value : values) value = randomValue(format, random);
  for (std::size_t i = 0; i < count * count; ++i) {
    values[i] = special[i % count];
    values[kElements + i] = special[i / count];
    values[2 * kElements + i] = special[random() % count];
  }
  return values;
}

}  // namespace

const std::vector<Slot>& pool(std::string_view type) {
  static std::map<std::string, std::vector<Slot>, std::less<>> pools;
  const auto found = pools.find(type);
  return found != pools.end() ? found->second : pools[std::string(type)] = makePool(type);
}

std::string irKernel(std::string_view name, const std::vector<std::string>& operandTypes,
                     std::string_view body) {
  std::string parameters;
  std::string code = R"(  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %block, 128
  %i = add i32 %first, %thread
)";
  for (std::size_t k = 0; k < operandTypes.size(); ++k) {
    parameters += strFormat("ptr %pool{}, ", k);
    code += strFormat(
        "  %in{0} = getelementptr i64, ptr %pool{0}, i32 %i\n  %x{0} = load {1}, ptr %in{0}\n", k,
        operandTypes[k]);
  }
  for (int k = 0; k < kMostResults; ++k) {
    code += strFormat("  %out{0} = getelementptr [{1} x i64], ptr %out, i32 %i, i32 {0}\n", k,
                      kMostResults);
  }
  return strFormat("define ptx_kernel void @{}({}ptr %out) {{\n{}{}\n  ret void\n}}\n", name,
                   parameters, code, body);
}

std::vector<Slot> runElementwise(const Device& device, const Kernel& kernel,
                                 const std::vector<std::string>& operandTypes) {
  constexpr std::size_t kOperandBytes = kElements * sizeof(Slot);
  const Buffer buffer =
      Buffer::allocate(device, (kMostOperands + kMostResults) * kOperandBytes).value();
  buffer.fill(0).value();
  std::vector<KernelArgument> arguments;
  for (std::size_t k = 0; k < operandTypes.size(); ++k) {
    buffer.upload(&pool(operandTypes[k])[k * kElements], kOperandBytes, k * kOperandBytes).value();
    arguments.emplace_back(static_cast<char*>(buffer.data()) + k * kOperandBytes);
  }
  arguments.emplace_back(static_cast<char*>(buffer.data()) + kMostOperands * kOperandBytes);
  kernel.launchWith(LaunchConfig(kElements / 128, 128), arguments).value();
  std::vector<Slot> results(kMostResults * kElements);
  buffer.download(results.data(), kMostResults * kOperandBytes, kMostOperands * kOperandBytes)
      .value();
  return results;
}

double asNumber(Slot slot, std::string_view type) {
  const std::optional<Format> f = formatOf(type);
  if (!f)
    return type == "i64" ? static_cast<double>(static_cast<std::int64_t>(slot))
                         : static_cast<std::int32_t>(slot);
  const Slot size = slot & (f->sign() - 1);
  const Slot one = Slot{1} << f->fractionBits;
  const int exponent = std::max(1, static_cast<int>(size / one)) - f->bias() - f->fractionBits;
  double value = std::ldexp(static_cast<double>(size < one ? size : one + size % one), exponent);
  if (size >= f->infinity()) value = size == f->infinity() ? INFINITY : NAN;
  return (slot & f->sign()) != 0 ? -value : value;
}

std::uint64_t ulpsApart(Slot a, Slot b, std::string_view type) {
  if (const std::optional<Format> format = formatOf(type)) {
    const bool nanA = std::isnan(asNumber(a, type)), nanB = std::isnan(asNumber(b, type));
    if (nanA || nanB) return nanA == nanB ? 0 : UINT64_MAX;
    const auto ordered = [&](Slot x) {
      return (x & format->sign()) != 0 ? 2 * format->sign() - 1 - x : x + format->sign();
    };
    a = ordered(a);
    b = ordered(b);
  }
  return a > b ? a - b : b - a;
}

}  // namespace ptxkit::test
