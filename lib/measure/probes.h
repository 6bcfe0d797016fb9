// Looks at GPU memory and at the clock without bringing either to the host.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ptxkit/program.h"

namespace ptxkit::measure {

/// Fills outputs and guard bands. It is a NaN in every floating-point type.
inline constexpr std::uint8_t kPoison = 0xFF;

/// The CUDA C++ that Probes::load() wants compiled.
std::string_view probesSource();

/// GPU memory whose address and size are multiples of 16 bytes.
struct Region {
  char* start = nullptr;
  std::size_t bytes = 0;
};

/// Bytes that are no longer kPoison.
struct Disturbance {
  std::uint64_t bytes = 0;
  std::uint64_t firstOffset = 0;
};

/// A GPU, a stream of its own, and the probes. Each call comes after the stream's earlier work, and
/// those that give a value wait for it. For one thread at a time.
class Probes {
 public:
  static Result<Probes> load(const Device& device, const Artifact& compiled);

  const Device& device() const { return device_; }
  const Stream& stream() const { return stream_; }
  /// Fills the GPU, for a kernel that loops over its elements.
  LaunchConfig everywhere() const;

  Result<std::uint64_t> checksum(Region region) const;
  Result<Disturbance> findDisturbed(Region region) const;
  /// Repeats the first `periodBytes` of the region to its end.
  Result<void> replicate(Region region, std::size_t periodBytes) const;
  Result<void> markClock() const;
  /// A multiprocessor's mean rate over the work queued since markClock(); 0 if it cannot be told.
  Result<double> clockMegahertz() const;

 private:
  using Results = std::array<std::uint64_t, 2>;

  Probes(Device device, Stream stream, Program program, Buffer results)
      : device_(std::move(device)),
        stream_(std::move(stream)),
        program_(std::move(program)),
        results_(std::move(results)) {}

  template <class... Arguments>
  Result<Results> ask(std::string_view kernel, const LaunchConfig& config,
                      const Arguments&... arguments) const;

  Device device_;
  Stream stream_;
  Program program_;
  Buffer results_;
};

}  // namespace ptxkit::measure
