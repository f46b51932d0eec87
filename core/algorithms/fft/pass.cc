#include "core/algorithms/fft/pass.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>

#include "core/algorithms/fft/loops.h"
#include "core/device/traits.h"

namespace sw::fft {
namespace {

DType ComplexLike(const Tensor& x) { return ComplexOf(PartOf(x.dtype)); }

bool LiesAcross(const Tensor& x, size_t axis) {
  const int64_t stride = std::abs(x.layout.strides[axis]);
  return x.shape()[axis] > 1 && stride != 0 && stride < std::abs(x.layout.strides.back());
}

// Puts the axes of the batch in the output's memory order, and merges those that both tensors walk
// as one. At least one is left.
void MergeBatch(std::array<Tensor, 2>& sides) {
  LoopNest nest{.extents = sides[1].shape()};
  nest.extents.back() = 1;
  nest.stores.push_back({{.strides = sides[1].layout.strides}});
  nest.AddLoad({.strides = sides[0].layout.strides});
  Simplify(nest);
  for (size_t side = 0; side < sides.size(); ++side) {
    Layout merged{nest.extents, nest.Accesses()[side]->strides, sides[side].layout.offset};
    merged.shape.push_back(sides[side].shape().back());
    merged.strides.push_back(sides[side].layout.strides.back());
    sides[side].layout = std::move(merged);
  }
}

// The axis of the batch whose lines are transformed together. It should have `lanes` of them, and
// they should be neighbours in memory unless each line is contiguous.
int AxisOfLines(const std::array<Tensor, 2>& sides, int64_t lanes) {
  Dims axes(sides[0].layout.rank() - 1);
  std::iota(axes.begin(), axes.end(), 0);
  return static_cast<int>(std::ranges::max(axes, {}, [&](int64_t axis) {
    const auto is_contiguous = [&](const Tensor& x) {
      return x.layout.strides[axis] == 1 && LiesAcross(x, axis);
    };
    return std::array<int64_t, 3>{std::min(sides[0].shape()[axis], lanes),
                                  std::ranges::count_if(sides, is_contiguous), axis};
  }));
}

}  // namespace

double Pass::cost() const {
  constexpr double kOfByte = 0.006;
  const Dims radices = Radices(points());
  const int64_t steps = std::accumulate(radices.begin(), radices.end(), int64_t{16});
  return kOfByte * static_cast<double>(ItemSize(dtype) * steps * points()) *
         static_cast<double>(matrices * lines);
}

Dims Radices(int64_t points) {
  Dims radices;
  for (int bits = std::countr_zero(static_cast<uint64_t>(points)); bits > 0;) {
    const int taken = bits == 4 ? 2 : std::min(bits, 3);
    radices.push_back(int64_t{1} << taken);
    points >>= taken;
    bits -= taken;
  }
  for (int64_t prime = 3; points > 1; prime += 2) {
    for (; points % prime == 0; points /= prime) radices.push_back(prime);
  }
  return radices;
}

// A butterfly's work grows with the square of its radix, and a GPU holds it in registers.
int64_t LargestRadix(const DeviceTraits& device) {
  return device.is_host() ? kLargestHostRadix : 19;
}

bool SuitsOnePass(const DeviceTraits& device, const Tensor& x, const Transform& transform) {
  const int64_t points = Pass{transform}.points();
  if (!transform.is_real() && Radices(points).size() == 1) return true;
  const int64_t lines = x.layout.count() / x.shape().back();
  if (device.is_host()) {
    // Splitting a few lines into many shorter ones fills the vectors, and then the threads.
    const int64_t lanes = HostLanes(ComplexLike(x));
    return points <= (2 * lines < lanes ? 256 : lines < 8 * lanes ? 4096 : 16384);
  }
  // A workgroup needs enough strided lines to use all of each sector of memory that it touches.
  constexpr int64_t kSectorBytes = 32;
  const bool is_strided = std::abs(x.layout.strides.back()) > 1;
  const int64_t together = is_strided ? std::min(lines, kSectorBytes / ItemSize(x.dtype)) : 1;
  return points * together <= GpuCapacity(device, ComplexLike(x));
}

bool CanTwiddle(const DeviceTraits& device, const Tensor& output) {
  const size_t axis = output.layout.rank() - 2;
  return device.is_host() && output.layout.strides[axis] == 1 &&
         output.shape()[axis] >= HostLanes(output.dtype);
}

void AddPass(Graph& graph, const Tensor& input, const Tensor& output, const Transform& transform,
             int64_t twiddle_period) {
  const DeviceTraits& device = graph.device();
  const DType dtype = ComplexLike(input);
  std::array sides = {input, output};
  MergeBatch(sides);
  const int last = static_cast<int>(sides[0].layout.rank()) - 2;
  const int axis =
      twiddle_period > 0 ? last : AxisOfLines(sides, device.is_host() ? HostLanes(dtype) : 1);
  for (Tensor& side : sides) side.layout = MoveAxis(side.layout, axis, last);
  const Pass pass{.transform = transform,
                  .dtype = dtype,
                  .matrices = ElementCount(DimSpan(sides[0].shape()).first(last)),
                  .lines = sides[0].shape()[last],
                  .elements = {input.shape().back(), output.shape().back()},
                  .lies_across = {LiesAcross(sides[0], last), LiesAcross(sides[1], last)},
                  .twiddle_period = twiddle_period};
  AddLineRoutine(graph, sides[0], sides[1],
                 [pass, &device](LineNests nests, std::span<const Storage> storages) {
                   return (device.is_host() ? PassOnHost : PassOnGpu)(pass, std::move(nests),
                                                                      device, storages);
                 });
}

}  // namespace sw::fft
