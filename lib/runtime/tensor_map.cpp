#include "ptxkit/tensor_map.h"

#include <bit>

#include "runtime/device_state.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit {
namespace {

constexpr int kMaxRank = 5;
constexpr std::int64_t kPacked = -1;
constexpr std::int64_t kStrideLimit = std::int64_t{1} << 40;

}  // namespace

struct detail::TensorMapOptionsState {
  struct Dimension {
    std::int64_t size, strideBytes;
    int box, step;
  };

  TensorElement element;
  const void* address;
  /// May exceed kMaxRank, which tiled() refuses.
  int rank = 0;
  std::array<Dimension, kMaxRank> dimensions{};
  int swizzleBytes = 0;
  int l2PromotionBytes = 0;
  bool fillWithNan = false;
};

namespace {

using Options = detail::TensorMapOptionsState;

/// The dimensions as cuTensorMapEncodeTiled takes them.
struct Layout {
  std::array<std::uint64_t, kMaxRank> sizes{}, strides{};
  std::array<std::uint32_t, kMaxRank> box{}, steps{};
};

template <class... Values>
[[gnu::cold]] Error refuse(const char* remedy, fmt::format_string<const Values&...> cause,
                           const Values&... values) {
  return {ErrorCode::InvalidArgument, "cannot make the tensor map: " + strFormat(cause, values...),
          remedy};
}

/// 0 for a value that is no TensorElement.
int bytesOf(TensorElement element) {
  constexpr std::array kBytes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  const auto index = static_cast<std::size_t>(element);
  return index < kBytes.size() ? kBytes[index] : 0;
}

/// The driver numbers 0, `smallest`, twice that and four times that from 0 to 3. Else -1.
int enumerator(int bytes, int smallest) {
  if (bytes == 0) return 0;
  if (bytes != smallest && bytes != 2 * smallest && bytes != 4 * smallest) return -1;
  return std::countr_zero(static_cast<unsigned>(bytes / smallest)) + 1;
}

Result<void> checkSettings(const Options& options) {
  if (bytesOf(options.element) == 0) {
    return refuse("use a value of TensorElement", "there is no element type {}",
                  static_cast<int>(options.element));
  }
  if (options.rank < 1 || options.rank > kMaxRank) {
    return refuse("give 1 to 5 dimensions", "it has {} dimensions", options.rank);
  }
  if (options.address == nullptr || reinterpret_cast<std::uintptr_t>(options.address) % 16 != 0) {
    return refuse("pass a GPU address that is a multiple of 16", "the address is {}",
                  options.address);
  }
  if (enumerator(options.swizzleBytes, 32) < 0) {
    return refuse("use 0, 32, 64 or 128", "the swizzle is {} bytes", options.swizzleBytes);
  }
  if (enumerator(options.l2PromotionBytes, 64) < 0) {
    return refuse("use 0, 64, 128 or 256", "the L2 promotion is {} bytes",
                  options.l2PromotionBytes);
  }
  if (options.fillWithNan && options.element < TensorElement::F16) {
    return refuse("fill with zeros, or use a floating-point element", "an integer has no NaN");
  }
  return {};
}

Result<void> checkInnermost(const Options& options) {
  const Options::Dimension& inner = options.dimensions[0];
  const int elementBytes = bytesOf(options.element);
  if (inner.strideBytes != kPacked && inner.strideBytes != elementBytes) {
    return refuse("list the contiguous dimension first", "dimension 0 has a stride of {} bytes",
                  inner.strideBytes);
  }
  const int rowBytes = inner.box * elementBytes;
  if (rowBytes % 16 != 0) {
    return refuse("make it a multiple of 16 bytes", "a row of the box is {} bytes", rowBytes);
  }
  if (options.swizzleBytes != 0 && rowBytes > options.swizzleBytes) {
    return refuse("use a narrower box or a wider swizzle",
                  "a row of the box is {} bytes, but the swizzle spans {}", rowBytes,
                  options.swizzleBytes);
  }
  return {};
}

Result<Layout> resolveLayout(const Options& options) {
  Layout layout;
  std::int64_t packedStride = bytesOf(options.element);
  for (int i = 0; i < options.rank; ++i) {
    const auto& [size, strideBytes, box, step] = options.dimensions[i];
    if (size < 1 || size > (std::int64_t{1} << 32)) {
      return refuse("use 1 to 2^32 elements", "dimension {} has size {}", i, size);
    }
    if (box < 1 || box > 256) {
      return refuse("use 1 to 256 elements", "dimension {} has a box of {}", i, box);
    }
    if (step < 1 || step > 8) return refuse("use 1 to 8", "dimension {} has step {}", i, step);
    if (i == 0) PTXKIT_TRY(checkInnermost(options));
    const std::int64_t stride = strideBytes == kPacked ? packedStride : strideBytes;
    if (i > 0 && (stride < 0 || stride >= kStrideLimit || stride % 16 != 0)) {
      return refuse("pad the rows to a multiple of 16 bytes, below 2^40",
                    "dimension {} has a stride of {} bytes", i, stride);
    }
    if (__builtin_mul_overflow(stride, size, &packedStride)) packedStride = kStrideLimit;
    layout.sizes[i] = size;
    layout.strides[i] = stride;
    layout.box[i] = box;
    layout.steps[i] = step;
  }
  return layout;
}

}  // namespace

TensorMapOptions::TensorMapOptions(TensorElement element, const void* address)
    : state_(Options{element, address}) {}

TensorMapOptions& TensorMapOptions::dimension(std::int64_t size, int box, std::int64_t strideBytes,
                                              int step) {
  if (state_->rank < kMaxRank) state_->dimensions[state_->rank] = {size, strideBytes, box, step};
  ++state_->rank;
  return *this;
}

TensorMapOptions& TensorMapOptions::swizzleBytes(int bytes) {
  state_->swizzleBytes = bytes;
  return *this;
}

TensorMapOptions& TensorMapOptions::l2PromotionBytes(int bytes) {
  state_->l2PromotionBytes = bytes;
  return *this;
}

TensorMapOptions& TensorMapOptions::fillWithNan(bool on) {
  state_->fillWithNan = on;
  return *this;
}

Result<TensorMap> TensorMap::tiled(const Device& device, const TensorMapOptions& options) {
  const Options& tensor = options.state();
  PTXKIT_TRY(checkSettings(tensor));
  PTXKIT_TRY_ASSIGN(const Layout layout, resolveLayout(tensor));
  if (const int sm = device.target().sm(); sm < 90) {
    return Error(ErrorCode::Unsupported,
                 strFormat("{} (sm_{}) has no tensor maps", device.name(), sm),
                 "use ordinary loads, or sm_90 or newer");
  }
  const vendor::Driver& driver = *device.state().context.driver;
  if (driver.tensorMapEncodeTiled == nullptr) return driver.tooOld("tensor maps", Version(12, 0));

  constexpr int kNotInterleaved = 0;
  const runtime::ContextScope scope(device);
  TensorMap map;
  PTXKIT_TRY(driver.check(
      driver.tensorMapEncodeTiled(
          &map, static_cast<int>(tensor.element), tensor.rank, const_cast<void*>(tensor.address),
          layout.sizes.data(), layout.strides.data() + 1, layout.box.data(), layout.steps.data(),
          kNotInterleaved, enumerator(tensor.swizzleBytes, 32),
          enumerator(tensor.l2PromotionBytes, 64), tensor.fillWithNan ? 1 : 0),
      "make the tensor map"));
  return map;
}

}  // namespace ptxkit
