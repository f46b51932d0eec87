// Reduces any transform to passes (pass.h) and maps, which fuse into those passes. Lines run along
// the last axis here.
//
//   A long smooth length     the four-step algorithm: n = n1 * n2, a pass for each factor
//   A large prime factor     Bluestein's algorithm: a convolution of a smooth length
//   A long real signal       a complex transform of half the length
//   A real one of odd length a complex transform, of which half is left out

#include "core/algorithms/fft/fft.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/algorithms/fft/pass.h"
#include "core/algorithms/fft/roots.h"
#include "core/algorithms/fft/symbolic.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/graph/indexes.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"

namespace sw::fft {
namespace {

using ir::Value;

int LastAxis(const Tensor& x) { return static_cast<int>(x.layout.rank()) - 1; }
int64_t LineLength(const Tensor& x) { return x.shape().back(); }

Tensor Head(const Tensor& x, int64_t count) {
  return Sliced(x, LastAxis(x), 0, std::min(count, LineLength(x)));
}

// Dense, in the memory order of x, with lines of another length.
Layout WithLines(const Tensor& x, int64_t count) {
  Dims shape = x.shape();
  shape.back() = count;
  CheckShape(shape, 2 * ItemSize(PartOf(x.dtype)));
  return Layout::Dense(shape, MemoryOrder(DenseLike(x.layout)));
}

// The lines of x, continued up to `count` elements by a tensor that is broadcast.
Tensor Extended(Graph& graph, const Tensor& x, int64_t count, const Tensor& filler) {
  const int64_t own = LineLength(x);
  if (own == count) return x;
  const Layout layout = WithLines(x, count);
  const Tensor rest = filler.WithLayout(Broadcast(filler.layout, WithLines(x, count - own).shape));
  std::array pieces = {Piece{x, Dims(layout.rank())}, Piece{rest, Dims(layout.rank())}};
  pieces[1].start.back() = own;
  if (graph.CanJoin(x.dtype, layout.shape, 2)) return graph.Join(x.dtype, layout, pieces);
  Tensor result = graph.Temporary(x.dtype, layout);
  graph.Assign(Head(result, own), x);
  graph.Assign(Sliced(result, LastAxis(x), own, count), rest);
  return result;
}

Tensor ZeroPadded(Graph& graph, const Tensor& x, int64_t count) {
  return Extended(graph, x, count, Materialize(graph, Scalar(false), x.dtype));
}

// A view in which element j * inner + k of a line is element j of line k.
Tensor AsColumns(const Tensor& x, int64_t inner) {
  const int last = LastAxis(x);
  const Tensor split = WithSplitAxis(x, last, inner);
  return split.WithLayout(MoveAxis(split.layout, last, last + 1));
}

Tensor Modulated(Graph& graph, const Tensor& x, const Tensor& factors) {
  const ElementFunction times = [](E z) {
    const auto [re, im] = Times(symbolic::PointOf(z[0]), symbolic::PointOf(z[1]));
    return Value(re, im);
  };
  return Compute(graph, x.dtype, x.dtype, {x, factors}, times, 4);
}

int64_t SignedPeriod(const Transform& transform) {
  return transform.is_inverse() ? transform.length : -transform.length;
}

bool IsSmooth(const DeviceTraits& device, int64_t length) {
  for (int64_t factor = 2; factor <= LargestRadix(device); ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

// A length that is at least so long, and fast to transform.
int64_t FastLength(int64_t least) {
  int64_t best = std::numeric_limits<int64_t>::max();
  for (const int64_t odd : {1, 3, 5, 7, 9, 15, 25}) {
    const auto power = std::bit_ceil(static_cast<uint64_t>(CeilDivide(least, odd)));
    best = std::min(best, odd * static_cast<int64_t>(power));
  }
  return best;
}

// The largest divisor, of which so many would not exceed the length, that suits a first pass.
int64_t LargestFactor(const DeviceTraits& device, const Tensor& x, const Transform& transform,
                      int passes) {
  constexpr int64_t kLongest = 4096;
  const int64_t length = transform.length;
  int64_t best = Radices(length)[0];
  for (int64_t factor = 2; factor <= kLongest && std::pow(factor, passes) <= length; ++factor) {
    if (length % factor != 0) continue;
    if (SuitsOnePass(device, AsColumns(x, length / factor), {transform.kind, factor})) {
      best = factor;
    }
  }
  return best;
}

// The length of the four-step algorithm's first pass. If a GPU needs three, they are made about
// equal, since a workgroup can take more neighbouring lines of short ones.
int64_t FirstFactor(const DeviceTraits& device, Tensor x, const Transform& transform) {
  x.layout = WithLines(x, transform.length);
  const int64_t factor = LargestFactor(device, x, transform, 2);
  const Transform rest = {transform.kind, transform.length / factor};
  if (device.is_host() || SuitsOnePass(device, AsColumns(x, factor), rest)) return factor;
  const int64_t third = LargestFactor(device, x, transform, 3);
  // What is left should not need three more.
  return transform.length / third <= factor * factor ? third : factor;
}

// With j = j1 * n2 + j2 and k = k2 * n1 + k1, it transforms j1 to k1, multiplies by the root of
// unity j2 * k1, and transforms j2 to k2. The output's strides put the results in order.
void AddSmooth(Graph& graph, const Tensor& x, const Tensor& output, const Transform& transform) {
  const DeviceTraits& device = graph.device();
  // An output with cut lines was made for one pass.
  if (LineLength(output) < transform.length ||
      (SuitsOnePass(device, x, transform) && SuitsOnePass(device, output, transform))) {
    return AddPass(graph, x, output, transform);
  }
  const int64_t n1 = FirstFactor(device, x, transform);
  const int64_t n2 = transform.length / n1;
  const Tensor columns = AsColumns(ZeroPadded(graph, x, CeilDivide(LineLength(x), n2) * n2), n2);
  const Tensor between = graph.Temporary(x.dtype, WithLines(x, transform.length));
  const bool twiddles = CanTwiddle(device, AsColumns(between, n2));
  AddPass(graph, columns, AsColumns(between, n2), {transform.kind, n1},
          twiddles ? transform.length : 0);
  Tensor rows = WithSplitAxis(between, LastAxis(x), n2);
  if (!twiddles) {
    const DType type = TurnType(transform.length);
    const Tensor turns = Compute(graph, type, type,
                                 {WithNewAxis(graph.Iota(n1), 1), graph.Iota(n2)}, MultiplyFactors);
    rows = Modulated(graph, rows, Roots(graph, turns, SignedPeriod(transform), x.dtype));
  }
  AddSmooth(graph, rows, AsColumns(output, n1), {transform.kind, n2, transform.scale});
}

Tensor ComplexLines(Graph& graph, const Tensor& x, const Transform& transform, int64_t count);

// Since 2jk = j^2 + k^2 - (k - j)^2, the transform is a convolution with a chirp, between two
// multiplications by its conjugate.
Tensor Bluestein(Graph& graph, const Tensor& x, const Transform& transform, int64_t count) {
  const int64_t taken = LineLength(x);
  const int64_t length = FastLength(taken + count - 1);
  const Tensor chirp =
      Chirp(graph, graph.Iota(std::max(taken, count)), SignedPeriod(transform), x.dtype);
  const auto chirped = [&](const Tensor& lines) {
    return Modulated(graph, lines, Head(chirp, LineLength(lines)));
  };
  // The negative lags wrap around to the end.
  const Tensor lags =
      Extended(graph, ZeroPadded(graph, Head(chirp, count), length + 1 - taken), length,
               Oriented(Sliced(chirp, 0, 1, taken), 0, /*is_reversed=*/true));
  const Tensor conjugates = Compute(graph, x.dtype, x.dtype, {lags},
                                    [](E z) { return Value(z[0].real(), -z[0].imaginary()); });
  const Tensor response =
      ComplexLines(graph, conjugates,
                   {Kind::kForward, length, transform.scale / static_cast<double>(length)}, length);
  const Tensor spectrum = ComplexLines(graph, chirped(x), {Kind::kForward, length}, length);
  return chirped(
      ComplexLines(graph, Modulated(graph, spectrum, response), {Kind::kInverse, length}, count));
}

// The first `count` results of a complex transform.
Tensor ComplexLines(Graph& graph, const Tensor& x, const Transform& transform, int64_t count) {
  if (transform.length == 1) {
    return Compute(graph, x.dtype, {{x, x.dtype}, {transform.scale, PartOf(x.dtype)}},
                   [](E v) { return Value(v[0].real() * v[1], v[0].imaginary() * v[1]); });
  }
  if (!IsSmooth(graph.device(), transform.length)) return Bluestein(graph, x, transform, count);
  const bool can_cut = SuitsOnePass(graph.device(), x, transform);
  const Tensor output = graph.Temporary(x.dtype, WithLines(x, can_cut ? count : transform.length));
  AddSmooth(graph, x, output, transform);
  return Head(output, count);
}

// The first `count` results of Untangle on lines of half a real signal's length and one more.
Tensor Untangled(Graph& graph, const Tensor& x, int64_t count, ElementFunction function) {
  const Tensor roots = Roots(graph, graph.Iota(count), -2 * (LineLength(x) - 1), x.dtype);
  const Tensor mirrored = Oriented(x, LastAxis(x), /*is_reversed=*/true);
  return Compute(graph, x.dtype, x.dtype, {Head(x, count), Head(mirrored, count), roots}, function,
                 10);
}

// Each two neighbours of a line as a complex number. The caller's own array is only viewed so, if
// its strides allow. A map lets what computes any other array fuse.
Tensor InPairs(Graph& graph, const Tensor& x) {
  const DType dtype = ComplexOf(x.dtype);
  const Layout even = Slice(x.layout, LastAxis(x), 0, LineLength(x), 2);
  Layout halved = even;
  bool can_view = graph.storages()[x.storage].is_external && x.layout.strides.back() == 1 &&
                  even.offset % 2 == 0;
  halved.offset /= 2;
  for (size_t axis = 0; axis < even.rank(); ++axis) {
    can_view = can_view && (even.shape[axis] == 1 || even.strides[axis] % 2 == 0);
    halved.strides[axis] /= 2;
  }
  if (can_view) return {x.storage, dtype, halved};
  const Layout odd = Slice(x.layout, LastAxis(x), 1, LineLength(x), 2);
  return Compute(graph, dtype, x.dtype, {x.WithLayout(even), x.WithLayout(odd)},
                 [](E v) { return Value(v[0], v[1]); });
}

Tensor HalvedFromReal(Graph& graph, const Tensor& x, const Transform& transform) {
  const int64_t half = transform.length / 2;
  const Tensor pairs = InPairs(graph, ZeroPadded(graph, x, CeilDivide(LineLength(x), 2) * 2));
  const Tensor z = ComplexLines(graph, pairs, {Kind::kForward, half, transform.scale / 2}, half);
  return Untangled(graph, Extended(graph, z, half + 1, Head(z, 1)), half + 1, [](E v) {
    using symbolic::PointOf;
    const auto [re, im] = Untangle(PointOf(v[0]), PointOf(v[1]), PointOf(v[2]))[0];
    return Value(re, im);
  });
}

// The result's lines are contiguous, since each complex number is two of their samples.
Tensor HalvedToReal(Graph& graph, const Tensor& x, const Transform& transform) {
  const int64_t half = transform.length / 2;
  const Tensor z = Untangled(graph, ZeroPadded(graph, x, half + 1), half, [](E v) {
    // Only the first root is real. It meets the two frequencies that have no imaginary parts.
    const Value zero = v[2].real().Like(0);
    const auto conjugate = [&](Value of) {
      return symbolic::Point{of.real(), Select(v[2].imaginary() == zero, zero, -of.imaginary())};
    };
    const auto [re, im] = Untangle(conjugate(v[0]), conjugate(v[1]), symbolic::PointOf(v[2]))[0];
    return Value(re, -im);
  });
  const Tensor pairs = ComplexLines(graph, z, {Kind::kInverse, half, transform.scale}, half);
  Tensor samples = PartView(AsResult(graph, pairs, z.dtype, Layout::RowMajor(z.shape())), 0);
  Dims shape = z.shape();
  shape.back() = transform.length;
  return samples.WithLayout(Layout::RowMajor(shape));
}

Value WithoutImaginaryPart(Value z) { return Convert(z.real(), z.type()); }

Tensor OddFromReal(Graph& graph, const Tensor& x, const Transform& transform) {
  Tensor z = ComplexLines(graph, Converted(graph, x, ComplexOf(x.dtype)),
                          {Kind::kForward, transform.length, transform.scale}, transform.given());
  if (IsSmooth(graph.device(), transform.length)) return z;
  // Bluestein's algorithm leaves a rounding error in the first frequency's imaginary part.
  return Compute(graph, z.dtype, {{z, z.dtype}, {graph.Iota(LineLength(z)), DType::kBool}},
                 [](E v) { return Select(v[1], v[0], WithoutImaginaryPart(v[0])); });
}

// Each frequency but the first stands for its conjugate too.
Tensor OddToReal(Graph& graph, const Tensor& x, const Transform& transform) {
  const Tensor doubled = Compute(
      graph, x.dtype, {{x, x.dtype}, {graph.Iota(LineLength(x)), DType::kBool}},
      [](E v) { return Select(v[1], v[0] + v[0], WithoutImaginaryPart(v[0])); }, 4);
  const Tensor z = ComplexLines(graph, doubled, {Kind::kInverse, transform.length, transform.scale},
                                transform.length);
  return Compute(graph, PartOf(x.dtype), x.dtype, {z}, [](E v) { return v[0].real(); });
}

// A few long lines that interleave, such as the channels of a recording, would fill the CPU's
// vectors in no pass. The copy that separates them becomes the first pass's prologue.
Tensor Separated(Graph& graph, const Tensor& x) {
  constexpr int64_t kLong = 4096;
  const bool interleaves = graph.device().is_host() && LineLength(x) > kLong &&
                           WithLines(x, kLong).strides.back() > 1 &&
                           x.layout.count() / LineLength(x) < HostLanes(ComplexOf(PartOf(x.dtype)));
  return interleaves ? graph.Copy(x, Layout::RowMajor(x.shape())) : x;
}

Tensor TransformedLines(Graph& graph, const Tensor& x, const Transform& transform, DType dtype) {
  const auto& [kind, length, scale] = transform;
  if (!transform.is_real()) return ComplexLines(graph, x, transform, length);
  if (length % 2 != 0)
    return (kind == Kind::kToReal ? OddToReal : OddFromReal)(graph, x, transform);
  if (!IsSmooth(graph.device(), length) || !SuitsOnePass(graph.device(), x, transform)) {
    return (kind == Kind::kToReal ? HalvedToReal : HalvedFromReal)(graph, x, transform);
  }
  Tensor output = graph.Temporary(dtype, WithLines(x, transform.given()));
  AddPass(graph, x, output, transform);
  return output;
}

}  // namespace

Tensor Transformed(Graph& graph, const Tensor& x, int axis, const Transform& transform) {
  const int last = LastAxis(x);
  const Tensor lines = Head(x.WithLayout(MoveAxis(x.layout, axis, last)), transform.taken());
  const DType part = PartOf(x.dtype);
  const DType dtype = transform.kind == Kind::kToReal ? part : ComplexOf(part);
  const Layout layout = WithLines(lines, transform.given());
  Tensor result = lines.layout.count() == 0
                      ? Filled(graph, Scalar(false), dtype, layout)
                      : TransformedLines(graph, Separated(graph, lines), transform, dtype);
  if (!IsDense(result.layout) || graph.storages()[result.storage].bytes !=
                                     static_cast<uint64_t>(layout.count() * ItemSize(dtype))) {
    result = graph.Copy(result, layout);
  }
  return result.WithLayout(MoveAxis(result.layout, last, axis));
}

}  // namespace sw::fft
