// Each result is summed by one work-item or SIMD lane. Where the results are too few to fill the
// device, the taps are cut into chunks whose sums are added afterwards (split-K).

#include "core/algorithms/product/correlation.h"

#include <algorithm>

#include "core/algorithms/product/correlation_loops.h"
#include "core/algorithms/product/matmul.h"
#include "core/algorithms/tensors.h"
#include "core/algorithms/workgroups.h"
#include "core/compiler/codegen/dispatch_writer.h"
#include "core/compiler/codegen/host_routine.h"
#include "core/compiler/graph/promotion.h"

namespace sw {
namespace {

using correlation::kPassTaps;
using ir::Value;

// One launch takes at most so many taps of each chunk, so that no work-item runs for long.
constexpr int64_t kLaunchTaps = 64 * kPassTaps;
// Fewer results than this would leave most of a block of SIMD lanes idle.
constexpr int64_t kFewResults = 128;
constexpr int64_t kHostGroupResults = 2048;

// One launch. The sums are a matrix with a row of `count` for each chunk.
struct Round {
  int64_t signal_offset;
  int64_t length;
  int64_t tap_offset;
  int64_t tap_stride;
  int64_t taps;
  int64_t first_lag;
  int64_t count;
  int64_t chunk_taps;
  int64_t done = 0;  // the taps of each chunk that earlier rounds took

  int64_t chunks() const { return CeilDivide(taps, chunk_taps); }
  int64_t taps_now() const { return std::min(kLaunchTaps, chunk_taps - done); }
  double products() const {
    return static_cast<double>(chunks() * count) * static_cast<double>(taps_now());
  }
};

struct HostRound {
  Round round;
  correlation::Loops loops;
  int64_t item_size;
  int tap_binding;  // that of the sums is 0, and that of the signal 1
};

void CorrelateGroup(const HostRound& work, void* const* bindings, int64_t group) {
  const Round& round = work.round;
  const int64_t groups = CeilDivide(round.count, kHostGroupResults);
  const int64_t chunk = group / groups;
  const int64_t first = group % groups * kHostGroupResults;
  const int64_t first_tap = (chunk * round.chunk_taps) + round.done;
  const auto address = [&](int binding, int64_t offset) {
    return static_cast<std::byte*>(bindings[binding]) + (offset * work.item_size);
  };
  work.loops({.signal = address(1, round.signal_offset),
              .length = round.length,
              .taps = address(work.tap_binding, round.tap_offset),
              .tap_stride = round.tap_stride,
              .first_tap = first_tap,
              .end_tap = std::min(first_tap + round.taps_now(), round.taps),
              .first_lag = round.first_lag + first,
              .count = std::min(kHostGroupResults, round.count - first),
              .results = address(0, (chunk * round.count) + first),
              .adds = round.done > 0});
}

struct Vectors {
  Tensor signal;
  Tensor taps;
  Tensor sums;
};

Dispatch CorrelateOnHost(const Round& round, const Vectors& x) {
  std::vector<Dispatch::Binding> bindings = {{x.sums.storage, SW_ACCESS_READ | SW_ACCESS_WRITE},
                                             {x.signal.storage, SW_ACCESS_READ}};
  if (x.taps.storage != x.signal.storage) bindings.push_back({x.taps.storage, SW_ACCESS_READ});
  const HostRound work = {round, correlation::FindLoops(x.sums.dtype), ItemSize(x.sums.dtype),
                          static_cast<int>(bindings.size()) - 1};
  return HostRoutine(CorrelateGroup, work, std::move(bindings),
                     round.chunks() * CeilDivide(round.count, kHostGroupResults),
                     (round.products() / 4) + static_cast<double>(round.count));
}

// Writes the loops that add up a term for each tap from `begin` to `end`, in passes.
Value SumOverTaps(Value begin, Value end, Value zero,
                  const std::function<Value(Value tap, Value sum)>& add_term) {
  ir::Builder& b = begin.builder();
  const Value tap = b.Variable(begin);
  const Value total = b.Variable(zero);
  const auto add_pass = [&] {
    const Value stop = b.Get(tap) + Min(end - b.Get(tap), end.Like(kPassTaps));
    const Value sum = b.Variable(zero);
    b.While([&] { return b.Get(tap) < stop; },
            [&] {
              b.Set(sum, add_term(b.Get(tap), b.Get(sum)));
              b.Set(tap, b.Get(tap) + end.Like(1));
            });
    b.Set(total, b.Get(total) + b.Get(sum));
  };
  b.While([&] { return b.Get(tap) < end; }, add_pass);
  return b.Get(total);
}

Dispatch CorrelateOnGpu(const Round& round, const Vectors& x, int group_size,
                        std::span<const Storage> storages) {
  DispatchWriter writer(
      storages, group_size,
      IndexTypeFor(storages, std::array{x.signal, x.taps, x.sums}, 4 * round.length));
  const int64_t items = round.chunks() * round.count;
  const Value item = writer.ItemNumber();
  writer.builder().If(item < writer.Size(items), [&] {
    const Value count = writer.Size(round.count);
    const Value chunk = UnsignedQuotient(item, count);
    const Value lag = item - (chunk * count) + writer.Size(round.first_lag);
    const Value done = writer.Size(round.done);
    const Value first = (chunk * writer.Size(round.chunk_taps)) + done;
    const Value end = Min(Min(first + writer.Size(round.taps_now()), writer.Size(round.taps)),
                          writer.Size(round.length) - lag);
    const Value window = lag + writer.Size(round.signal_offset);
    const Value tap_offset = writer.Size(round.tap_offset);
    const Value tap_stride = writer.Size(round.tap_stride);
    const Value earlier = writer.Load(x.sums, item, done > writer.Index(0));
    const Value sum = SumOverTaps(Max(first, -lag), end, earlier.Like(0), [&](Value tap, Value s) {
      const Value sample = writer.Load(x.signal, window + tap);
      const Value weight = writer.Load(x.taps, tap_offset + (tap * tap_stride));
      return IsFloat(s.type()) ? Fma(sample, weight, s) : s + (sample * weight);
    });
    writer.Store(x.sums, item, earlier + sum);
  });
  return std::move(writer).Finish(CeilDivide(items, group_size), round.products());
}

// The vector itself if a routine can read it as the dtype, and otherwise a copy.
Tensor Readable(Graph& graph, Tensor x, DType dtype, bool needs_no_gaps) {
  if (IsInteger(x.dtype) && IsInteger(dtype) && Bits(x.dtype) == Bits(dtype)) x.dtype = dtype;
  if (x.shape()[0] == 1) x.layout.strides[0] = 1;
  const bool has_gaps = needs_no_gaps && x.layout.strides[0] != 1;
  if (x.dtype == dtype && graph.storages()[x.storage].is_aligned && !has_gaps) return x;
  return graph.Copy(Converted(graph, x, dtype), Layout::RowMajor(x.shape()));
}

Tensor RealCorrelation(Graph& graph, const Tensor& signal, const Tensor& taps, int64_t first_lag,
                       int64_t count, DType dtype) {
  const DeviceTraits& device = graph.device();
  const DType wide = SummedAs(dtype);
  Vectors x = {Readable(graph, signal, wide, true), Readable(graph, taps, wide, false)};
  const int64_t tap_count = taps.shape()[0];
  const int64_t wanted_sums = int64_t{1} << (device.is_host() ? 15 : 18);
  const int64_t passes =
      CeilDivide(CeilDivide(tap_count, kPassTaps), std::max<int64_t>(wanted_sums / count, 1));
  Round round = {.signal_offset = x.signal.layout.offset,
                 .length = signal.shape()[0],
                 .tap_offset = x.taps.layout.offset,
                 .tap_stride = x.taps.layout.strides[0],
                 .taps = tap_count,
                 .first_lag = first_lag,
                 .count = count,
                 .chunk_taps = std::min(passes * kPassTaps, tap_count)};
  x.sums = graph.Temporary(wide, Layout::RowMajor(Dims{round.chunks(), count}));
  for (; round.done < round.chunk_taps; round.done += kLaunchTaps) {
    std::vector<Tensor> reads = {x.signal, x.taps};
    if (round.done > 0) reads.push_back(x.sums);
    graph.Add(Routine{std::move(reads), {x.sums}, [round, x, &device](auto storages) {
                        return device.is_host()
                                   ? CorrelateOnHost(round, x)
                                   : CorrelateOnGpu(round, x, GroupSizeFor(device), storages);
                      }});
  }
  Tensor result = x.sums;
  if (round.chunks() > 1) {
    result = graph.Reduce(dtype, {result, wide}, 1, {ir::Op::kAdd});
  } else if (Bits(dtype) == Bits(wide)) {
    result.dtype = dtype;
  }
  return Flattened(graph, Converted(graph, result, dtype));
}

// Each part of the one vector meets each part of the other.
Tensor ComplexCorrelation(Graph& graph, const Tensor& signal, const Tensor& taps, int64_t first_lag,
                          int64_t count, DType dtype) {
  const DType real = PartOf(dtype);
  const auto parts_of = [&](const Tensor& z) {
    std::vector<Tensor> parts = {z};
    if (IsComplex(z.dtype)) parts = {PartView(z, 0), PartView(z, 1)};
    for (Tensor& part : parts) part = Readable(graph, part, real, true);
    return parts;
  };
  const std::vector<Tensor> a = parts_of(signal);
  const std::vector<Tensor> b = parts_of(taps);
  const auto of = [&](size_t i, size_t j) -> Operand {
    if (i >= a.size() || j >= b.size()) return Scalar(0.0);
    return RealCorrelation(graph, a[i], b[j], first_lag, count, real);
  };
  const Tensor difference =
      Compute(graph, real, real, {of(0, 0), of(1, 1)}, [](E v) { return v[0] - v[1]; });
  return Compute(graph, dtype, real, {difference, of(0, 1), of(1, 0)},
                 [](E v) { return Value(v[0], v[1] + v[2]); });
}

// The taps times a matrix whose columns are windows of the signal.
Tensor AsMatrixProduct(Graph& graph, const Tensor& signal, const Tensor& taps, int64_t first_lag,
                       int64_t count, DType dtype) {
  const int64_t depth = taps.shape()[0];
  Tensor windows = Readable(graph, signal, dtype, true);
  windows.layout = {{depth, count}, {1, 1}, windows.layout.offset + first_lag};
  return Flattened(graph, MatrixProduct(graph, Reshaped(graph, taps, {1, depth}), windows, dtype));
}

}  // namespace

Tensor Correlation(Graph& graph, const Tensor& signal, const Tensor& taps, int64_t first_lag,
                   int64_t count, DType dtype) {
  CheckShape(Dims{count}, ItemSize(SummedAs(dtype)));
  const bool is_inside =
      first_lag >= 0 && first_lag + count - 1 <= signal.shape()[0] - taps.shape()[0];
  if (is_inside && count < kFewResults) {
    return AsMatrixProduct(graph, signal, taps, first_lag, count, dtype);
  }
  return (IsComplex(dtype) ? ComplexCorrelation : RealCorrelation)(graph, signal, taps, first_lag,
                                                                   count, dtype);
}

int64_t MostCorrelationSteps(int64_t tap_count, DType dtype) {
  return CeilDivide(tap_count, kLaunchTaps) * (IsComplex(dtype) ? 4 : 1);
}

}  // namespace sw
