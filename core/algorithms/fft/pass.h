// A pass is one dispatch that transforms whole lines in the CPU's caches or in a GPU's local
// memory. Its length is smooth, which means that it has only small prime factors.
#pragma once

#include "core/algorithms/fft/fft.h"
#include "core/compiler/codegen/line_routine.h"

namespace sw::fft {

struct Pass {
  // A real one has an even length, and treats each two samples as a complex number.
  Transform transform;
  DType dtype;  // complex
  int64_t matrices;
  int64_t lines;  // of each matrix
  // These describe the input and the output. A line may be shorter than the transform's, and is
  // then padded with zeros or cut.
  std::array<int64_t, 2> elements;
  std::array<bool, 2> lies_across;  // whether neighbours in memory belong to different lines
  // If nonzero, result k of line j is multiplied by the root of unity j * k of this period, in the
  // transform's direction. See CanTwiddle.
  int64_t twiddle_period = 0;

  // The length of the complex transform.
  int64_t points() const { return transform.is_real() ? transform.length / 2 : transform.length; }
  double cost() const;  // as in Dispatch
};

// The radix of each stage of butterflies: 8, 4 or 2, and then the odd prime factors.
Dims Radices(int64_t points);

// The largest prime factor of a smooth length.
int64_t LargestRadix(const DeviceTraits& device);

// Whether one pass can transform the lines of x, which run along its last axis, and does it well.
bool SuitsOnePass(const DeviceTraits& device, const Tensor& x, const Transform& transform);

// Whether a pass with this output can apply the four-step algorithm's twiddle factors itself, from
// tables. That is so on the CPU if the last axis of the batch is contiguous. A GPU computes them in
// the next pass's prologue instead, while it waits for memory.
bool CanTwiddle(const DeviceTraits& device, const Tensor& output);

void AddPass(Graph& graph, const Tensor& input, const Tensor& output, const Transform& transform,
             int64_t twiddle_period = 0);

// The lines that the CPU transforms at once.
int64_t HostLanes(DType dtype);
Dispatch PassOnHost(const Pass& pass, LineNests nests, const DeviceTraits& device,
                    std::span<const Storage> storages);

// The complex numbers that a workgroup can hold.
int64_t GpuCapacity(const DeviceTraits& device, DType dtype);
Dispatch PassOnGpu(const Pass& pass, LineNests nests, const DeviceTraits& device,
                   std::span<const Storage> storages);

}  // namespace sw::fft
