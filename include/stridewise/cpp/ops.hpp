// The dtypes and the ops, under the names that they have in every language.
//
// Written by python/scripts/update_ops.py from the op table.
#ifndef STRIDEWISE_CPP_OPS_HPP_
#define STRIDEWISE_CPP_OPS_HPP_

#include "stridewise/cpp/array_class.hpp"

// clang-format off
// NOLINTBEGIN(readability-identifier-naming)
namespace stridewise {

inline constexpr DType int8{SW_INT8};
inline constexpr DType int16{SW_INT16};
inline constexpr DType int32{SW_INT32};
inline constexpr DType int64{SW_INT64};
inline constexpr DType uint8{SW_UINT8};
inline constexpr DType uint16{SW_UINT16};
inline constexpr DType uint32{SW_UINT32};
inline constexpr DType uint64{SW_UINT64};
inline constexpr DType float16{SW_FLOAT16};
inline constexpr DType float32{SW_FLOAT32};
inline constexpr DType float64{SW_FLOAT64};
inline constexpr DType bfloat16{SW_BFLOAT16};
inline constexpr DType complex64{SW_COMPLEX64};
inline constexpr DType complex128{SW_COMPLEX128};
inline constexpr DType bool_{SW_BOOL};
inline constexpr DType float8_e3m4{SW_FLOAT8_E3M4};
inline constexpr DType float8_e4m3{SW_FLOAT8_E4M3};
inline constexpr DType float8_e4m3b11fnuz{SW_FLOAT8_E4M3B11FNUZ};
inline constexpr DType float8_e4m3fn{SW_FLOAT8_E4M3FN};
inline constexpr DType float8_e4m3fnuz{SW_FLOAT8_E4M3FNUZ};
inline constexpr DType float8_e5m2{SW_FLOAT8_E5M2};
inline constexpr DType float8_e5m2fnuz{SW_FLOAT8_E5M2FNUZ};
inline constexpr DType float8_e8m0fnu{SW_FLOAT8_E8M0FNU};

// The absolute value of x, which is real for a complex x.
inline Array abs(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("abs");
  return internal::Apply(op, {x});
}

// The inverse cosine of x, in radians.
inline Array acos(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("acos");
  return internal::Apply(op, {x});
}

// The inverse hyperbolic cosine of x.
inline Array acosh(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("acosh");
  return internal::Apply(op, {x});
}

// The sum x1 + x2.
inline Array add(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("add");
  return internal::Apply(op, {x1, x2});
}

// A view that begins at the first element of x, and in which a step along axis i is steps[i][j]
// steps along each axis j of x. It must stay within x, and is read-only if it may overlap itself.
inline Array affine_view(
    const Array& x,
    Required<kind::Integers> shape,
    Required<kind::IntegerLists> steps,
    Optional<bool> read_only = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("affine_view");
  return internal::Apply(op, {x, shape, steps, read_only});
}

// Whether no element along the axes is zero.
inline Array all(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("all");
  return internal::Apply(op, {x, axis, keepdims});
}

// Whether some element along the axes is not zero.
inline Array any(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("any");
  return internal::Apply(op, {x, axis, keepdims});
}

// The numbers from start up to but without stop, a step apart. With no stop, those from 0 up to
// start.
inline Array arange(
    Required<kind::Number> start,
    Optional<kind::Number> stop = {},
    Optional<kind::Number> step = {} /* 1 */,
    Optional<DType> dtype = {},
    Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("arange");
  return internal::Apply(op, {start, stop, step, dtype, device});
}

// Where the largest element first is, counting row-major within the axes.
inline Array argmax(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("argmax");
  return internal::Apply(op, {x, axis, keepdims});
}

// Where the smallest element first is, counting row-major within the axes.
inline Array argmin(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("argmin");
  return internal::Apply(op, {x, axis, keepdims});
}

// The positions along the axis that would partition the array.
inline Array argpartition(
    const Array& x,
    Required<kind::Integers> kth,
    Optional<kind::Integers> axis = {} /* -1 */) {
  static sw_function* const op = internal::FindOpForGood("argpartition");
  return internal::Apply(op, {x, kth, axis});
}

// The positions along the axis that would sort the array. Those of equal elements always keep their
// order.
inline Array argsort(
    const Array& x,
    Optional<kind::Integer> axis = {} /* -1 */,
    Optional<bool> descending = {} /* false */,
    Optional<bool> stable = {} /* true */) {
  static sw_function* const op = internal::FindOpForGood("argsort");
  return internal::Apply(op, {x, axis, descending, stable});
}

// The inverse sine of x, in radians.
inline Array asin(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("asin");
  return internal::Apply(op, {x});
}

// The inverse hyperbolic sine of x.
inline Array asinh(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("asinh");
  return internal::Apply(op, {x});
}

// x converted to a dtype. Floats saturate in integer dtypes, and NaN becomes 0.
inline Array astype(
    const Array& x,
    Required<DType> dtype,
    Optional<bool> copy = {} /* true */,
    Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("astype");
  return internal::Apply(op, {x, dtype, copy, device});
}

// The inverse tangent of x, in radians.
inline Array atan(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("atan");
  return internal::Apply(op, {x});
}

// The angle of the point (x2, x1), from -pi to pi.
inline Array atan2(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("atan2");
  return internal::Apply(op, {x1, x2});
}

// The inverse hyperbolic tangent of x.
inline Array atanh(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("atanh");
  return internal::Apply(op, {x});
}

// softmax(scale * q @ k.mT + mask) @ v for arrays of shape (..., heads, length, features), without
// storing the scores. A mask of bools hides where it is false. If causal, query i sees keys 0 to i.
// The heads of k and v may each serve a group of those of q. The default scale is 1 /
// sqrt(features).
inline Array attention(
    const Array& q,
    const Array& k,
    const Array& v,
    Optional<Array> mask = {},
    Optional<bool> causal = {} /* false */,
    Optional<kind::Operand> scale = {}) {
  static sw_function* const op = internal::FindOpForGood("attention");
  return internal::Apply(op, {q, k, v, mask, causal, scale});
}

// The mean of each window of x, (batch, channels, ...). The stride is the kernel size unless it is
// given.
inline Array avg_pool(
    const Array& x,
    Required<kind::Integers> kernel_size,
    Optional<kind::Integers> stride = {},
    Optional<kind::IntegerLists> padding = {} /* 0 */,
    Optional<bool> ceil_mode = {} /* false */,
    Optional<bool> count_include_pad = {} /* true */) {
  static sw_function* const op = internal::FindOpForGood("avg_pool");
  return internal::Apply(op, {x, kernel_size, stride, padding, ceil_mode, count_include_pad});
}

// How often each integer from 0 on occurs in a vector, or the sum of its weights, for at least
// minlength integers. The shape depends on the values, unless a length is given: then elements that
// have no bin are left out.
inline Array bincount(
    const Array& x,
    Optional<Array> weights = {},
    Optional<kind::Integer> minlength = {} /* 0 */,
    Optional<kind::Integer> length = {}) {
  static sw_function* const op = internal::FindOpForGood("bincount");
  return internal::Apply(op, {x, weights, minlength, length});
}

// The bits of x1 & x2.
inline Array bitwise_and(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("bitwise_and");
  return internal::Apply(op, {x1, x2});
}

// The bits of ~x.
inline Array bitwise_invert(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("bitwise_invert");
  return internal::Apply(op, {x});
}

// x1 << x2; 0 if x2 is negative or past the width.
inline Array bitwise_left_shift(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("bitwise_left_shift");
  return internal::Apply(op, {x1, x2});
}

// The bits of x1 | x2.
inline Array bitwise_or(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("bitwise_or");
  return internal::Apply(op, {x1, x2});
}

// x1 >> x2; 0 or -1 if x2 is negative or past the width.
inline Array bitwise_right_shift(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("bitwise_right_shift");
  return internal::Apply(op, {x1, x2});
}

// The bits of x1 ^ x2.
inline Array bitwise_xor(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("bitwise_xor");
  return internal::Apply(op, {x1, x2});
}

// Views of the arrays, repeated to fill one shape.
inline std::vector<Array> broadcast_arrays(Required<kind::Arrays> arrays) {
  static sw_function* const op = internal::FindOpForGood("broadcast_arrays");
  return internal::Results(op, {arrays}).All<Array>();
}

// The extents of the shape that a list of shapes broadcast to.
inline std::vector<int64_t> broadcast_shapes(Required<kind::Any> shapes) {
  static sw_function* const op = internal::FindOpForGood("broadcast_shapes");
  return internal::Results(op, {shapes}).All<int64_t>();
}

// A view of x repeated to fill a shape.
inline Array broadcast_to(const Array& x, Required<kind::Integers> shape) {
  static sw_function* const op = internal::FindOpForGood("broadcast_to");
  return internal::Apply(op, {x, shape});
}

// Whether a dtype, or that of an array, promotes to another dtype.
inline bool can_cast(Required<kind::Any> from_, Required<DType> to) {
  static sw_function* const op = internal::FindOpForGood("can_cast");
  return internal::Results(op, {from_, to}).At<bool>(0);
}

// The real cube root of x.
inline Array cbrt(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("cbrt");
  return internal::Apply(op, {x});
}

// The smallest whole number that is not below x.
inline Array ceil(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("ceil");
  return internal::Apply(op, {x});
}

// A copy of x, or an invalid-argument error with the message unless all of the condition is true.
// The device makes the test, so it can be fused and exported.
inline Array checked(const Array& x, const Array& condition, Required<kind::String> message) {
  static sw_function* const op = internal::FindOpForGood("checked");
  return internal::Apply(op, {x, condition, message});
}

// x, raised to min and then lowered to max where those are given; NaN if any is.
inline Array clip(
    Required<kind::Operand> x,
    Optional<kind::Operand> min = {},
    Optional<kind::Operand> max = {}) {
  static sw_function* const op = internal::FindOpForGood("clip");
  return internal::Apply(op, {x, min, max});
}

// The arrays joined along an axis, or flattened and joined if the axis is None (in C, an empty
// list).
inline Array concat(Required<kind::Arrays> arrays, Optional<kind::Integers> axis = {} /* 0 */) {
  static sw_function* const op = internal::FindOpForGood("concat");
  return internal::Apply(op, {arrays, axis});
}

// The complex conjugate of x.
inline Array conj(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("conj");
  return internal::Apply(op, {x});
}

// The order in which einsum takes operands of these shapes: two positions for each step, whose
// result goes to the end of the list. It has the fewest operations for up to 10 operands, and is
// greedy for more.
inline std::vector<int64_t> contraction_path(
    Required<kind::String> subscripts,
    Required<kind::Any> shapes) {
  static sw_function* const op = internal::FindOpForGood("contraction_path");
  return internal::Results(op, {subscripts, shapes}).All<int64_t>();
}

// The convolution, without flipping, of x, (batch, channels, ...), with w, (filters, channels /
// groups, ...), along 1 to 3 spatial axes. If transposed, w is (channels, filters / groups, ...). A
// dtype is that of the sums and the result.
inline Array conv(
    const Array& x,
    const Array& w,
    Optional<kind::IntegerLists> stride = {} /* 1 */,
    Optional<kind::IntegerLists> padding = {} /* 0 */,
    Optional<kind::IntegerLists> dilation = {} /* 1 */,
    Optional<kind::Integer> groups = {} /* 1 */,
    Optional<bool> transposed = {} /* false */,
    Optional<kind::IntegerLists> output_padding = {} /* 0 */,
    Optional<DType> dtype = {}) {
  static sw_function* const op = internal::FindOpForGood("conv");
  return internal::Apply(op, {
      x,
      w,
      stride,
      padding,
      dilation,
      groups,
      transposed,
      output_padding,
      dtype});
}

// The convolution of two vectors: wherever they overlap if mode is 'full', at as many points as the
// longer has if 'same', or where they overlap wholly if 'valid'.
inline Array convolve(
    const Array& a,
    const Array& v,
    Optional<kind::String> mode = {} /* "full" */) {
  static sw_function* const op = internal::FindOpForGood("convolve");
  return internal::Apply(op, {a, v, mode});
}

// A copy of x; with a destination, an assignment to it.
inline Array copy(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("copy");
  return internal::Apply(op, {x});
}

// The magnitude of x1 with the sign of x2.
inline Array copysign(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("copysign");
  return internal::Apply(op, {x1, x2});
}

// The cross-correlation of two vectors: the convolution of a with the reversed conjugate of v.
inline Array correlate(
    const Array& a,
    const Array& v,
    Optional<kind::String> mode = {} /* "valid" */) {
  static sw_function* const op = internal::FindOpForGood("correlate");
  return internal::Apply(op, {a, v, mode});
}

// The cosine of x radians.
inline Array cos(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("cos");
  return internal::Apply(op, {x});
}

// The hyperbolic cosine of x.
inline Array cosh(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("cosh");
  return internal::Apply(op, {x});
}

// How many elements along the axes are not zero.
inline Array count_nonzero(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("count_nonzero");
  return internal::Apply(op, {x, axis, keepdims});
}

// The running product along the axis, which only a vector may omit. Integers are multiplied in 64
// bits.
inline Array cumulative_prod(
    const Array& x,
    Optional<kind::Integer> axis = {},
    Optional<DType> dtype = {},
    Optional<bool> include_initial = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("cumulative_prod");
  return internal::Apply(op, {x, axis, dtype, include_initial});
}

// The running sum along the axis, which only a vector may omit. Integers are summed in 64 bits.
inline Array cumulative_sum(
    const Array& x,
    Optional<kind::Integer> axis = {},
    Optional<DType> dtype = {},
    Optional<bool> include_initial = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("cumulative_sum");
  return internal::Apply(op, {x, axis, dtype, include_initial});
}

// Each element less the one before it along an axis, n times over, after joining prepend and append
// to x. For bools, whether the two differ.
inline Array diff(
    const Array& x,
    Optional<kind::Integer> n = {} /* 1 */,
    Optional<kind::Integer> axis = {} /* -1 */,
    Optional<kind::Operand> prepend = {},
    Optional<kind::Operand> append = {}) {
  static sw_function* const op = internal::FindOpForGood("diff");
  return internal::Apply(op, {x, n, axis, prepend, append});
}

// The bin of each element, among rising or falling edges: 0 before the first edge. A bin includes
// its lower edge, or with right, its upper one.
inline Array digitize(
    Required<kind::Operand> x,
    const Array& bins,
    Optional<bool> right = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("digitize");
  return internal::Apply(op, {x, bins, right});
}

// The true quotient x1 / x2.
inline Array divide(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("divide");
  return internal::Apply(op, {x1, x2});
}

// The sum of products that the subscripts describe, as in 'ij,jk->ik', of up to 1024 operands. A
// view if there is one operand and nothing to sum. The order is that of contraction_path, unless a
// path lists the positions for each step.
inline Array einsum(
    Required<kind::String> subscripts,
    Required<kind::Arrays> operands,
    Optional<DType> dtype = {},
    Optional<kind::IntegerLists> path = {}) {
  static sw_function* const op = internal::FindOpForGood("einsum");
  return internal::Apply(op, {subscripts, operands, dtype, path});
}

// A new array with unspecified contents.
inline Array empty(
    Required<kind::Integers> shape,
    Optional<DType> dtype = {},
    Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("empty");
  return internal::Apply(op, {shape, dtype, device});
}

// A new array shaped and ordered as x, with unspecified contents.
inline Array empty_like(const Array& x, Optional<DType> dtype = {}, Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("empty_like");
  return internal::Apply(op, {x, dtype, device});
}

// Whether x1 == x2.
inline Array equal(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("equal");
  return internal::Apply(op, {x1, x2});
}

// The error function of x.
inline Array erf(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("erf");
  return internal::Apply(op, {x});
}

// e to the power x.
inline Array exp(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("exp");
  return internal::Apply(op, {x});
}

// A view of x with new axes of extent 1, at these places in the result.
inline Array expand_dims(const Array& x, Required<kind::Integers> axis) {
  static sw_function* const op = internal::FindOpForGood("expand_dims");
  return internal::Apply(op, {x, axis});
}

// exp(x) - 1, accurate near 0 too.
inline Array expm1(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("expm1");
  return internal::Apply(op, {x});
}

// A matrix with ones on diagonal k, which is above the main one if positive, and zeros elsewhere.
inline Array eye(
    Required<kind::Integer> n_rows,
    Optional<kind::Integer> n_cols = {},
    Optional<kind::Number> k = {} /* 0 */,
    Optional<DType> dtype = {},
    Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("eye");
  return internal::Apply(op, {n_rows, n_cols, k, dtype, device});
}

// The discrete Fourier transform over the axes, which are first cut or padded with zeros to the
// lengths s. The norm names the direction that divides by the length, or is 'ortho'.
inline Array fftn(
    const Array& x,
    Optional<kind::Integers> s = {},
    Optional<kind::Integers> axes = {},
    Optional<kind::String> norm = {} /* "backward" */) {
  static sw_function* const op = internal::FindOpForGood("fftn");
  return internal::Apply(op, {x, s, axes, norm});
}

struct FinfoResult {
  int64_t bits;
  double eps;
  double max;
  double min;
  double smallest_normal;
  DType dtype;
};

// The limits of a floating-point dtype, or of an array's. Those of a complex dtype are those of its
// parts.
inline FinfoResult finfo(Required<kind::Any> type) {
  static sw_function* const op = internal::FindOpForGood("finfo");
  const internal::Results results(op, {type});
  return {
      results.At<int64_t>(0),
      results.At<double>(1),
      results.At<double>(2),
      results.At<double>(3),
      results.At<double>(4),
      results.At<DType>(5)};
}

// A view of x reversed along the axes.
inline Array flip(const Array& x, Optional<kind::Integers> axis = {}) {
  static sw_function* const op = internal::FindOpForGood("flip");
  return internal::Apply(op, {x, axis});
}

// The largest whole number that does not exceed x.
inline Array floor(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("floor");
  return internal::Apply(op, {x});
}

// The quotient x1 / x2, rounded down; 0 for an integer divided by 0.
inline Array floor_divide(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("floor_divide");
  return internal::Apply(op, {x1, x2});
}

// A new array with one value throughout.
inline Array full(
    Required<kind::Integers> shape,
    Required<kind::Operand> fill_value,
    Optional<DType> dtype = {},
    Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("full");
  return internal::Apply(op, {shape, fill_value, dtype, device});
}

// A new array with one value throughout, shaped and ordered as x.
inline Array full_like(
    const Array& x,
    Required<kind::Operand> fill_value,
    Optional<DType> dtype = {},
    Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("full_like");
  return internal::Apply(op, {x, fill_value, dtype, device});
}

// The greatest common divisor of the integers abs(x1) and abs(x2).
inline Array gcd(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("gcd");
  return internal::Apply(op, {x1, x2});
}

// The derivative along an axis by central differences, and at the ends by one-sided ones of order 1
// or 2. The spacing is a number or a vector of coordinates. Only a vector may omit the axis, but
// Python gives a tuple for several axes, as NumPy does.
inline Array gradient(
    const Array& x,
    Optional<kind::Operand> spacing = {} /* 1.0 */,
    Optional<kind::Integer> axis = {},
    Optional<kind::Integer> edge_order = {} /* 1 */) {
  static sw_function* const op = internal::FindOpForGood("gradient");
  return internal::Apply(op, {x, spacing, axis, edge_order});
}

// Whether x1 > x2.
inline Array greater(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("greater");
  return internal::Apply(op, {x1, x2});
}

// Whether x1 >= x2.
inline Array greater_equal(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("greater_equal");
  return internal::Apply(op, {x1, x2});
}

struct HistogramResult {
  Array counts;
  Array edges;
};

// How many elements fall into each bin, or the sum of their weights, and the edges. bins is a
// vector of edges, or a number of equal bins from low to high, which default to the extremes of x.
// Only the last bin includes its upper edge. With density, the integral over the bins is 1.
inline HistogramResult histogram(
    const Array& x,
    Optional<kind::Operand> bins = {} /* 10 */,
    Optional<kind::Operand> low = {},
    Optional<kind::Operand> high = {},
    Optional<bool> density = {},
    Optional<Array> weights = {}) {
  static sw_function* const op = internal::FindOpForGood("histogram");
  const internal::Results results(op, {x, bins, low, high, density, weights});
  return {results.At<Array>(0), results.At<Array>(1)};
}

// The edges that histogram gives.
inline Array histogram_bin_edges(
    const Array& x,
    Optional<kind::Operand> bins = {} /* 10 */,
    Optional<kind::Operand> low = {},
    Optional<kind::Operand> high = {}) {
  static sw_function* const op = internal::FindOpForGood("histogram_bin_edges");
  return internal::Apply(op, {x, bins, low, high});
}

// sqrt(x1 ** 2 + x2 ** 2), without overflow or underflow on the way.
inline Array hypot(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("hypot");
  return internal::Apply(op, {x1, x2});
}

// The modified Bessel function of the first kind and of order 0.
inline Array i0(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("i0");
  return internal::Apply(op, {x});
}

// The inverse of fftn.
inline Array ifftn(
    const Array& x,
    Optional<kind::Integers> s = {},
    Optional<kind::Integers> axes = {},
    Optional<kind::String> norm = {} /* "backward" */) {
  static sw_function* const op = internal::FindOpForGood("ifftn");
  return internal::Apply(op, {x, s, axes, norm});
}

struct IinfoResult {
  int64_t bits;
  uint64_t max;
  int64_t min;
  DType dtype;
};

// The limits of an integer dtype, or of an array's.
inline IinfoResult iinfo(Required<kind::Any> type) {
  static sw_function* const op = internal::FindOpForGood("iinfo");
  const internal::Results results(op, {type});
  return {
      results.At<int64_t>(0),
      results.At<uint64_t>(1),
      results.At<int64_t>(2),
      results.At<DType>(3)};
}

// A view of the imaginary parts of x; read-only zeros if it is real.
inline Array imag(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("imag");
  return internal::Apply(op, {x});
}

// A copy of the elements that a list of indices chooses. Each is an integer array, a boolean mask,
// or None, which takes a whole axis as : does and adds none. With a mask, the shape depends on its
// values.
inline Array index(const Array& x, Required<kind::Indices> indices) {
  static sw_function* const op = internal::FindOpForGood("index");
  return internal::Apply(op, {x, indices});
}

// Adds values, in place, to the elements that take would give, and returns x. Repeated indices all
// count, and the sums have the same bits on every run. It is NumPy's add.at and PyTorch's
// index_add_.
inline Array index_add(
    const Array& x,
    const Array& indices,
    Required<kind::Operand> values,
    Optional<kind::Integer> axis = {} /* 0 */) {
  static sw_function* const op = internal::FindOpForGood("index_add");
  return internal::Apply(op, {x, indices, values, axis});
}

// Writes values, in place, to the elements that index would give, and returns x. As there, None
// takes a whole axis. Of several values for one element, the last stays.
inline Array index_put(
    const Array& x,
    Required<kind::Indices> indices,
    Required<kind::Operand> values) {
  static sw_function* const op = internal::FindOpForGood("index_put");
  return internal::Apply(op, {x, indices, values});
}

// At each of x, the piecewise linear function through the values fp at the ascending positions xp.
// Outside them it is left or right, which default to the values at the ends. With a period, it
// repeats, and xp may have any order.
inline Array interp(
    Required<kind::Operand> x,
    const Array& xp,
    const Array& fp,
    Optional<kind::Operand> left = {},
    Optional<kind::Operand> right = {},
    Optional<kind::Operand> period = {}) {
  static sw_function* const op = internal::FindOpForGood("interp");
  return internal::Apply(op, {x, xp, fp, left, right, period});
}

// The inverse of rfftn. The lengths s are the result's, and by default the last is even.
inline Array irfftn(
    const Array& x,
    Optional<kind::Integers> s = {},
    Optional<kind::Integers> axes = {},
    Optional<kind::String> norm = {} /* "backward" */) {
  static sw_function* const op = internal::FindOpForGood("irfftn");
  return internal::Apply(op, {x, s, axes, norm});
}

// Whether a dtype is of a kind: another dtype, a name such as 'integral' or 'real floating', or any
// in a list of those.
inline bool isdtype(Required<DType> dtype, Required<kind::Any> kind) {
  static sw_function* const op = internal::FindOpForGood("isdtype");
  return internal::Results(op, {dtype, kind}).At<bool>(0);
}

// Whether x is neither infinite nor NaN.
inline Array isfinite(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("isfinite");
  return internal::Apply(op, {x});
}

// Whether each element of x1 equals some element of x2; with invert, none.
inline Array isin(
    Required<kind::Operand> x1,
    Required<kind::Operand> x2,
    Optional<bool> invert = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("isin");
  return internal::Apply(op, {x1, x2, invert});
}

// Whether x, or either of its parts, is infinite.
inline Array isinf(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("isinf");
  return internal::Apply(op, {x});
}

// Whether x, or either of its parts, is NaN.
inline Array isnan(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("isnan");
  return internal::Apply(op, {x});
}

// x1 * 2 ** x2 for an integer x2, rounded once.
inline Array ldexp(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("ldexp");
  return internal::Apply(op, {x1, x2});
}

// Whether x1 < x2.
inline Array less(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("less");
  return internal::Apply(op, {x1, x2});
}

// Whether x1 <= x2.
inline Array less_equal(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("less_equal");
  return internal::Apply(op, {x1, x2});
}

// The triangular factor of each positive definite matrix, of which only that triangle is read.
inline Array linalg_cholesky(const Array& x, Optional<bool> upper = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("linalg_cholesky");
  return internal::Apply(op, {x, upper});
}

// The determinant of each matrix.
inline Array linalg_det(const Array& x) {
  static sw_function* const op = internal::FindOpForGood("linalg_det");
  return internal::Apply(op, {x});
}

struct LinalgEigResult {
  Array eigenvalues;
  Array eigenvectors;
};

// The complex eigenvalues and eigenvectors of each matrix. Only on a CPU driver.
inline LinalgEigResult linalg_eig(const Array& x) {
  static sw_function* const op = internal::FindOpForGood("linalg_eig");
  const internal::Results results(op, {x});
  return {results.At<Array>(0), results.At<Array>(1)};
}

struct LinalgEighResult {
  Array eigenvalues;
  Array eigenvectors;
};

// The ascending eigenvalues and the eigenvectors of each Hermitian matrix, from one triangle.
inline LinalgEighResult linalg_eigh(const Array& x, Optional<bool> upper = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("linalg_eigh");
  const internal::Results results(op, {x, upper});
  return {results.At<Array>(0), results.At<Array>(1)};
}

// The eigenvalues of linalg_eig alone.
inline Array linalg_eigvals(const Array& x) {
  static sw_function* const op = internal::FindOpForGood("linalg_eigvals");
  return internal::Apply(op, {x});
}

// The eigenvalues of linalg_eigh alone.
inline Array linalg_eigvalsh(const Array& x, Optional<bool> upper = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("linalg_eigvalsh");
  return internal::Apply(op, {x, upper});
}

// The inverse of each matrix.
inline Array linalg_inv(const Array& x) {
  static sw_function* const op = internal::FindOpForGood("linalg_inv");
  return internal::Apply(op, {x});
}

struct LinalgLuResult {
  Array order;
  Array l;
  Array u;
};

// LU with partial pivoting: the rows of each matrix, in that order, are L U.
inline LinalgLuResult linalg_lu(const Array& x) {
  static sw_function* const op = internal::FindOpForGood("linalg_lu");
  const internal::Results results(op, {x});
  return {results.At<Array>(0), results.At<Array>(1), results.At<Array>(2)};
}

struct LinalgQrResult {
  Array q;
  Array r;
};

// The QR factorisation of each matrix. A complete Q is square.
inline LinalgQrResult linalg_qr(const Array& x, Optional<bool> complete = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("linalg_qr");
  const internal::Results results(op, {x, complete});
  return {results.At<Array>(0), results.At<Array>(1)};
}

// The R of linalg_qr alone.
inline Array linalg_qr_r(const Array& x) {
  static sw_function* const op = internal::FindOpForGood("linalg_qr_r");
  return internal::Apply(op, {x});
}

// How many of each matrix's singular values exceed the threshold, which is one for all or one for
// each matrix. A NaN among them is an error.
inline Array linalg_rank(const Array& values, Required<kind::Operand> threshold) {
  static sw_function* const op = internal::FindOpForGood("linalg_rank");
  return internal::Apply(op, {values, threshold});
}

struct LinalgSlogdetResult {
  Array sign;
  Array logabsdet;
};

// The sign of each determinant, and the logarithm of its absolute value.
inline LinalgSlogdetResult linalg_slogdet(const Array& x) {
  static sw_function* const op = internal::FindOpForGood("linalg_slogdet");
  const internal::Results results(op, {x});
  return {results.At<Array>(0), results.At<Array>(1)};
}

// The x for which a x = b, where b is one vector or else matrices. Batches are broadcast.
inline Array linalg_solve(const Array& a, const Array& b) {
  static sw_function* const op = internal::FindOpForGood("linalg_solve");
  return internal::Apply(op, {a, b});
}

// As linalg_solve, but it reads only one triangle of a.
inline Array linalg_solve_triangular(
    const Array& a,
    const Array& b,
    Optional<bool> lower = {} /* false */,
    Optional<bool> unit_diagonal = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("linalg_solve_triangular");
  return internal::Apply(op, {a, b, lower, unit_diagonal});
}

struct LinalgSvdResult {
  Array u;
  Array s;
  Array vh;
};

// The singular value decomposition of each matrix, with descending values.
inline LinalgSvdResult linalg_svd(const Array& x, Optional<bool> full_matrices = {} /* true */) {
  static sw_function* const op = internal::FindOpForGood("linalg_svd");
  const internal::Results results(op, {x, full_matrices});
  return {results.At<Array>(0), results.At<Array>(1), results.At<Array>(2)};
}

// The singular values of linalg_svd alone.
inline Array linalg_svdvals(const Array& x) {
  static sw_function* const op = internal::FindOpForGood("linalg_svdvals");
  return internal::Apply(op, {x});
}

// num evenly spaced numbers from start to stop, which is the last of them if endpoint is true.
inline Array linspace(
    Required<kind::Operand> start,
    Required<kind::Operand> stop,
    Required<kind::Integer> num,
    Optional<DType> dtype = {},
    Optional<Device> device = {},
    Optional<bool> endpoint = {} /* true */) {
  static sw_function* const op = internal::FindOpForGood("linspace");
  return internal::Apply(op, {start, stop, num, dtype, device, endpoint});
}

// The natural logarithm of x.
inline Array log(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("log");
  return internal::Apply(op, {x});
}

// The logarithm of x to base 10.
inline Array log10(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("log10");
  return internal::Apply(op, {x});
}

// log(1 + x), accurate near 0 too.
inline Array log1p(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("log1p");
  return internal::Apply(op, {x});
}

// The logarithm of x to base 2.
inline Array log2(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("log2");
  return internal::Apply(op, {x});
}

// log(exp(x1) + exp(x2)), without overflow or underflow on the way.
inline Array logaddexp(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("logaddexp");
  return internal::Apply(op, {x1, x2});
}

// Whether both are nonzero.
inline Array logical_and(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("logical_and");
  return internal::Apply(op, {x1, x2});
}

// Whether x is zero.
inline Array logical_not(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("logical_not");
  return internal::Apply(op, {x});
}

// Whether either is nonzero.
inline Array logical_or(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("logical_or");
  return internal::Apply(op, {x1, x2});
}

// Whether exactly one is nonzero.
inline Array logical_xor(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("logical_xor");
  return internal::Apply(op, {x1, x2});
}

// The matrix product over the last two axes; the others are broadcast. A vector is a row on the
// left and a column on the right. A dtype is that of the sums and the result.
inline Array matmul(const Array& x1, const Array& x2, Optional<DType> dtype = {}) {
  static sw_function* const op = internal::FindOpForGood("matmul");
  return internal::Apply(op, {x1, x2, dtype});
}

// A view of x with its last two axes swapped.
inline Array matrix_transpose(const Array& x) {
  static sw_function* const op = internal::FindOpForGood("matrix_transpose");
  return internal::Apply(op, {x});
}

// The largest element along the axes; NaN if there is one.
inline Array max(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("max");
  return internal::Apply(op, {x, axis, keepdims});
}

// The largest element of each window of x, (batch, channels, ...). The stride is the kernel size
// unless it is given.
inline Array max_pool(
    const Array& x,
    Required<kind::Integers> kernel_size,
    Optional<kind::Integers> stride = {},
    Optional<kind::IntegerLists> padding = {} /* 0 */,
    Optional<kind::IntegerLists> dilation = {} /* 1 */,
    Optional<bool> ceil_mode = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("max_pool");
  return internal::Apply(op, {x, kernel_size, stride, padding, dilation, ceil_mode});
}

// The larger of x1 and x2; NaN if either is.
inline Array maximum(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("maximum");
  return internal::Apply(op, {x1, x2});
}

// The arithmetic mean along the axes.
inline Array mean(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("mean");
  return internal::Apply(op, {x, axis, keepdims});
}

// The middle element along the axes, or the mean of the two. NaN if there is none, or if there is a
// NaN, unless skip_nan leaves those out.
inline Array median(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<bool> keepdims = {} /* false */,
    Optional<bool> skip_nan = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("median");
  return internal::Apply(op, {x, axis, keepdims, skip_nan});
}

// Each vector repeated along the axes of the others. The indexing 'ij' keeps the axes in order, and
// 'xy' swaps the first two.
inline std::vector<Array> meshgrid(
    Required<kind::Arrays> arrays,
    Optional<kind::String> indexing = {} /* "xy" */) {
  static sw_function* const op = internal::FindOpForGood("meshgrid");
  return internal::Results(op, {arrays, indexing}).All<Array>();
}

// The smallest element along the axes; NaN if there is one.
inline Array min(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("min");
  return internal::Apply(op, {x, axis, keepdims});
}

// The smaller of x1 and x2; NaN if either is.
inline Array minimum(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("minimum");
  return internal::Apply(op, {x1, x2});
}

// A view of x with some axes in new places. The others keep their order.
inline Array moveaxis(
    const Array& x,
    Required<kind::Integers> source,
    Required<kind::Integers> destination) {
  static sw_function* const op = internal::FindOpForGood("moveaxis");
  return internal::Apply(op, {x, source, destination});
}

// The product x1 * x2.
inline Array multiply(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("multiply");
  return internal::Apply(op, {x1, x2});
}

// Where the largest element that is not NaN first is. Fails if there is none.
inline Array nanargmax(
    const Array& x,
    Optional<kind::Integer> axis = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("nanargmax");
  return internal::Apply(op, {x, axis, keepdims});
}

// Where the smallest element that is not NaN first is. Fails if there is none.
inline Array nanargmin(
    const Array& x,
    Optional<kind::Integer> axis = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("nanargmin");
  return internal::Apply(op, {x, axis, keepdims});
}

// The running product along an axis, or else of the flattened array, with NaNs taken as 1.
inline Array nancumprod(
    const Array& x,
    Optional<kind::Integer> axis = {},
    Optional<DType> dtype = {}) {
  static sw_function* const op = internal::FindOpForGood("nancumprod");
  return internal::Apply(op, {x, axis, dtype});
}

// The running sum along an axis, or else of the flattened array, with NaNs taken as 0.
inline Array nancumsum(
    const Array& x,
    Optional<kind::Integer> axis = {},
    Optional<DType> dtype = {}) {
  static sw_function* const op = internal::FindOpForGood("nancumsum");
  return internal::Apply(op, {x, axis, dtype});
}

// The largest element that is not NaN; NaN if there is none.
inline Array nanmax(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("nanmax");
  return internal::Apply(op, {x, axis, keepdims});
}

// The mean of the elements that are not NaN; NaN if there are none.
inline Array nanmean(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("nanmean");
  return internal::Apply(op, {x, axis, keepdims});
}

// The smallest element that is not NaN; NaN if there is none.
inline Array nanmin(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("nanmin");
  return internal::Apply(op, {x, axis, keepdims});
}

// As prod, with NaNs taken as 1.
inline Array nanprod(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<DType> dtype = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("nanprod");
  return internal::Apply(op, {x, axis, dtype, keepdims});
}

// As std, of the elements that are not NaN.
inline Array nanstd(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<kind::Number> correction = {} /* 0.0 */,
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("nanstd");
  return internal::Apply(op, {x, axis, correction, keepdims});
}

// As sum, with NaNs taken as 0.
inline Array nansum(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<DType> dtype = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("nansum");
  return internal::Apply(op, {x, axis, dtype, keepdims});
}

// As var, of the elements that are not NaN.
inline Array nanvar(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<kind::Number> correction = {} /* 0.0 */,
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("nanvar");
  return internal::Apply(op, {x, axis, correction, keepdims});
}

// The negation -x.
inline Array negative(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("negative");
  return internal::Apply(op, {x});
}

// The float next to x1 in the direction of x2.
inline Array nextafter(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("nextafter");
  return internal::Apply(op, {x1, x2});
}

// For each axis, the indices of the nonzero elements, in row-major order. Their shape depends on
// the values.
inline std::vector<Array> nonzero(const Array& x) {
  static sw_function* const op = internal::FindOpForGood("nonzero");
  return internal::Results(op, {x}).All<Array>();
}

// Whether x1 != x2.
inline Array not_equal(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("not_equal");
  return internal::Apply(op, {x1, x2});
}

// A new array of ones.
inline Array ones(
    Required<kind::Integers> shape,
    Optional<DType> dtype = {},
    Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("ones");
  return internal::Apply(op, {shape, dtype, device});
}

// A new array of ones, shaped and ordered as x.
inline Array ones_like(const Array& x, Optional<DType> dtype = {}, Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("ones_like");
  return internal::Apply(op, {x, dtype, device});
}

// x extended by one width, by widths before and after, or by such a pair for each axis. The mode is
// 'constant', 'edge', 'reflect', 'symmetric' or 'wrap', as in NumPy.
inline Array pad(
    const Array& x,
    Required<kind::IntegerLists> pad_width,
    Optional<kind::String> mode = {} /* "constant" */,
    Optional<kind::Operand> constant_values = {} /* 0 */) {
  static sw_function* const op = internal::FindOpForGood("pad");
  return internal::Apply(op, {x, pad_width, mode, constant_values});
}

// A copy that has, at each position kth along the axis, the element that sort puts there, with no
// greater one before it and no smaller one after it. An axis of None flattens x.
inline Array partition(
    const Array& x,
    Required<kind::Integers> kth,
    Optional<kind::Integers> axis = {} /* -1 */) {
  static sw_function* const op = internal::FindOpForGood("partition");
  return internal::Apply(op, {x, kth, axis});
}

// A view of x with its axes in another order.
inline Array permute_dims(const Array& x, Required<kind::Integers> axes) {
  static sw_function* const op = internal::FindOpForGood("permute_dims");
  return internal::Apply(op, {x, axes});
}

// A copy of x.
inline Array positive(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("positive");
  return internal::Apply(op, {x});
}

// x1 to the power x2.
inline Array pow(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("pow");
  return internal::Apply(op, {x1, x2});
}

// The product along the axes. Integers are multiplied in 64 bits.
inline Array prod(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<DType> dtype = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("prod");
  return internal::Apply(op, {x, axis, dtype, keepdims});
}

// Writes values, in place, to the elements that take_window would give, and returns x. The size is
// the values' extent along the axis, or 1 if they lack it; along the other axes they are broadcast.
inline Array put_window(
    const Array& x,
    Required<kind::Operand> start,
    Required<kind::Operand> values,
    Optional<kind::Integer> axis = {} /* 0 */,
    Optional<bool> wrap = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("put_window");
  return internal::Apply(op, {x, start, values, axis, wrap});
}

// The values that the fractions q of the elements along the axes lie below, by one of NumPy's 13
// methods. The axes of q come first. NaNs act as in median. Only 'inverted_cdf' takes weights.
inline Array quantile(
    const Array& x,
    Required<kind::Operand> q,
    Optional<kind::Integers> axis = {},
    Optional<kind::String> method = {} /* "linear" */,
    Optional<Array> weights = {},
    Optional<bool> keepdims = {} /* false */,
    Optional<bool> skip_nan = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("quantile");
  return internal::Apply(op, {x, q, axis, method, weights, keepdims, skip_nan});
}

// x @ ((w - zeros) * scales).T, without expanding w in memory. A row of w has weights of 8 bits, or
// of 4 with the low half of a byte first, and a scale for each of its equal groups. The default
// zero is 0 for int8, and the middle of the range for uint8.
inline Array quantized_matmul(
    const Array& x,
    const Array& w,
    const Array& scales,
    Optional<Array> zeros = {},
    Optional<kind::Integer> bits = {} /* 8 */) {
  static sw_function* const op = internal::FindOpForGood("quantized_matmul");
  return internal::Apply(op, {x, w, scales, zeros, bits});
}

// Random counts of successes in n trials of probability p. Element i depends only on its n and p,
// on the seed and on offset + i.
inline Array random_binomial(
    Required<kind::Integers> shape,
    Required<kind::Operand> seed,
    Required<kind::Operand> n,
    Required<kind::Operand> p,
    Optional<kind::Operand> offset = {} /* 0 */,
    Optional<DType> dtype = {},
    Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("random_binomial");
  return internal::Apply(op, {shape, seed, n, p, offset, dtype, device});
}

// Gamma-distributed random floats of scale 1, or their logarithms. Element i depends only on its
// alpha, on the seed and on offset + i.
inline Array random_gamma(
    Required<kind::Integers> shape,
    Required<kind::Operand> seed,
    Required<kind::Operand> alpha,
    Optional<bool> log = {} /* false */,
    Optional<kind::Operand> offset = {} /* 0 */,
    Optional<DType> dtype = {},
    Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("random_gamma");
  return internal::Apply(op, {shape, seed, alpha, log, offset, dtype, device});
}

// Random integers from low up to high, which is among them if endpoint is true. Element i depends
// only on the seed and on offset + i.
inline Array random_integers(
    Required<kind::Integers> shape,
    Required<kind::Operand> seed,
    Required<kind::Operand> low,
    Required<kind::Operand> high,
    Optional<kind::Operand> offset = {} /* 0 */,
    Optional<DType> dtype = {},
    Optional<Device> device = {},
    Optional<bool> endpoint = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("random_integers");
  return internal::Apply(op, {shape, seed, low, high, offset, dtype, device, endpoint});
}

// Normally distributed random floats. Element i depends only on the seed and on offset + i.
inline Array random_normal(
    Required<kind::Integers> shape,
    Required<kind::Operand> seed,
    Optional<kind::Operand> mean = {} /* 0.0 */,
    Optional<kind::Operand> std = {} /* 1.0 */,
    Optional<kind::Operand> offset = {} /* 0 */,
    Optional<DType> dtype = {},
    Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("random_normal");
  return internal::Apply(op, {shape, seed, mean, std, offset, dtype, device});
}

// Poisson-distributed random counts. Element i depends only on its rate, on the seed and on offset
// + i.
inline Array random_poisson(
    Required<kind::Integers> shape,
    Required<kind::Operand> seed,
    Required<kind::Operand> rate,
    Optional<kind::Operand> offset = {} /* 0 */,
    Optional<DType> dtype = {},
    Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("random_poisson");
  return internal::Apply(op, {shape, seed, rate, offset, dtype, device});
}

// Random floats from low up to but without high. Element i depends only on the seed and on offset +
// i.
inline Array random_uniform(
    Required<kind::Integers> shape,
    Required<kind::Operand> seed,
    Optional<kind::Operand> low = {} /* 0.0 */,
    Optional<kind::Operand> high = {} /* 1.0 */,
    Optional<kind::Operand> offset = {} /* 0 */,
    Optional<DType> dtype = {},
    Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("random_uniform");
  return internal::Apply(op, {shape, seed, low, high, offset, dtype, device});
}

// A view of the real parts of x.
inline Array real(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("real");
  return internal::Apply(op, {x});
}

// 1 / x. For integers it is rounded towards zero, and is 0 for 0.
inline Array reciprocal(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("reciprocal");
  return internal::Apply(op, {x});
}

// What floor_divide leaves, with the sign of x2; 0 for an integer divided by 0.
inline Array remainder(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("remainder");
  return internal::Apply(op, {x1, x2});
}

// Repeats each element along an axis; without one, of the flattened array. If repeats is an array,
// the shape depends on its values.
inline Array repeat(
    const Array& x,
    Required<kind::Operand> repeats,
    Optional<kind::Integer> axis = {}) {
  static sw_function* const op = internal::FindOpForGood("repeat");
  return internal::Apply(op, {x, repeats, axis});
}

// x with another shape, in which one extent may be -1; a view where the strides allow.
inline Array reshape(const Array& x, Required<kind::Integers> shape, Optional<bool> copy = {}) {
  static sw_function* const op = internal::FindOpForGood("reshape");
  return internal::Apply(op, {x, shape, copy});
}

// The dtype that arrays, dtypes and numbers promote to.
inline DType result_type(Required<kind::Any> arrays_and_dtypes) {
  static sw_function* const op = internal::FindOpForGood("result_type");
  return internal::Results(op, {arrays_and_dtypes}).At<DType>(0);
}

// fftn of a real array, without the negative frequencies of the last of the axes.
inline Array rfftn(
    const Array& x,
    Optional<kind::Integers> s = {},
    Optional<kind::Integers> axes = {},
    Optional<kind::String> norm = {} /* "backward" */) {
  static sw_function* const op = internal::FindOpForGood("rfftn");
  return internal::Apply(op, {x, s, axes, norm});
}

// x shifted along the axes, or as if it were flat; what leaves one end enters at the other.
inline Array roll(
    const Array& x,
    Required<kind::Integers> shift,
    Optional<kind::Integers> axis = {}) {
  static sw_function* const op = internal::FindOpForGood("roll");
  return internal::Apply(op, {x, shift, axis});
}

// The whole number nearest to x, or to each of its parts; the even one in a tie.
inline Array round(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("round");
  return internal::Apply(op, {x});
}

// Where each of x2 would go in the ascending vector x1: before its equals, or after them if side is
// 'right'. A sorter holds the indices that put x1 in order.
inline Array searchsorted(
    const Array& x1,
    Required<kind::Operand> x2,
    Optional<kind::String> side = {} /* "left" */,
    Optional<Array> sorter = {}) {
  static sw_function* const op = internal::FindOpForGood("searchsorted");
  return internal::Apply(op, {x1, x2, side, sorter});
}

// x / abs(x), and 0 for 0.
inline Array sign(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("sign");
  return internal::Apply(op, {x});
}

// Whether the sign bit of x is set, as it is in -0.0.
inline Array signbit(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("signbit");
  return internal::Apply(op, {x});
}

// The sine of x radians.
inline Array sin(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("sin");
  return internal::Apply(op, {x});
}

// The hyperbolic sine of x.
inline Array sinh(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("sinh");
  return internal::Apply(op, {x});
}

// A copy that is sorted along the axis, with NaNs as the largest elements. Equal elements always
// keep their order.
inline Array sort(
    const Array& x,
    Optional<kind::Integer> axis = {} /* -1 */,
    Optional<bool> descending = {} /* false */,
    Optional<bool> stable = {} /* true */) {
  static sw_function* const op = internal::FindOpForGood("sort");
  return internal::Apply(op, {x, axis, descending, stable});
}

// The square root of x.
inline Array sqrt(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("sqrt");
  return internal::Apply(op, {x});
}

// The product x * x.
inline Array square(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("square");
  return internal::Apply(op, {x});
}

// A view of x without the named axes of extent 1, or else without all of them.
inline Array squeeze(const Array& x, Optional<kind::Integers> axis = {}) {
  static sw_function* const op = internal::FindOpForGood("squeeze");
  return internal::Apply(op, {x, axis});
}

// Arrays of one shape joined along a new axis.
inline Array stack(Required<kind::Arrays> arrays, Optional<kind::Integer> axis = {} /* 0 */) {
  static sw_function* const op = internal::FindOpForGood("stack");
  return internal::Apply(op, {arrays, axis});
}

// The standard deviation along the axes: the square root of var.
inline Array std(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<kind::Number> correction = {} /* 0.0 */,
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("std");
  return internal::Apply(op, {x, axis, correction, keepdims});
}

// The difference x1 - x2.
inline Array subtract(Required<kind::Operand> x1, Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("subtract");
  return internal::Apply(op, {x1, x2});
}

// The sum along the axes. Integers are summed in 64 bits.
inline Array sum(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<DType> dtype = {},
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("sum");
  return internal::Apply(op, {x, axis, dtype, keepdims});
}

// The elements at the indices along an axis; without one, of the flattened array.
inline Array take(const Array& x, const Array& indices, Optional<kind::Integer> axis = {}) {
  static sw_function* const op = internal::FindOpForGood("take");
  return internal::Apply(op, {x, indices, axis});
}

// From each line of x along an axis, the elements at that line's indices.
inline Array take_along_axis(
    const Array& x,
    const Array& indices,
    Optional<kind::Integer> axis = {} /* -1 */) {
  static sw_function* const op = internal::FindOpForGood("take_along_axis");
  return internal::Apply(op, {x, indices, axis});
}

// A copy of size elements along an axis from start, which is an integer or an integer array of rank
// 0. They must lie within the axis, unless wrap lets them go round it.
inline Array take_window(
    const Array& x,
    Required<kind::Operand> start,
    Required<kind::Integer> size,
    Optional<kind::Integer> axis = {} /* 0 */,
    Optional<bool> wrap = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("take_window");
  return internal::Apply(op, {x, start, size, axis, wrap});
}

// The tangent of x radians.
inline Array tan(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("tan");
  return internal::Apply(op, {x});
}

// The hyperbolic tangent of x.
inline Array tanh(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("tanh");
  return internal::Apply(op, {x});
}

// The sum of products over pairs of axes: the last `axes` of x1 with the first of x2, or those in
// two lists.
inline Array tensordot(
    const Array& x1,
    const Array& x2,
    Optional<kind::IntegerLists> axes = {} /* 2 */) {
  static sw_function* const op = internal::FindOpForGood("tensordot");
  return internal::Apply(op, {x1, x2, axes});
}

// x repeated as a whole, so many times along each axis.
inline Array tile(const Array& x, Required<kind::Integers> repetitions) {
  static sw_function* const op = internal::FindOpForGood("tile");
  return internal::Apply(op, {x, repetitions});
}

struct TopKResult {
  Array values;
  Array indices;
};

// The k largest elements along the axis, from the largest on, and their positions; or the smallest,
// if that is the mode. NaNs are the largest, and of equal elements the first comes first.
inline TopKResult top_k(
    const Array& x,
    Required<kind::Integer> k,
    Optional<kind::Integers> axis = {} /* -1 */,
    Optional<kind::String> mode = {} /* "largest" */) {
  static sw_function* const op = internal::FindOpForGood("top_k");
  const internal::Results results(op, {x, k, axis, mode});
  return {results.At<Array>(0), results.At<Array>(1)};
}

// x with zeros above diagonal k of its last two axes.
inline Array tril(const Array& x, Optional<kind::Number> k = {} /* 0 */) {
  static sw_function* const op = internal::FindOpForGood("tril");
  return internal::Apply(op, {x, k});
}

// x with zeros below diagonal k of its last two axes.
inline Array triu(const Array& x, Optional<kind::Number> k = {} /* 0 */) {
  static sw_function* const op = internal::FindOpForGood("triu");
  return internal::Apply(op, {x, k});
}

// x without its fraction.
inline Array trunc(Required<kind::Operand> x) {
  static sw_function* const op = internal::FindOpForGood("trunc");
  return internal::Apply(op, {x});
}

struct UniqueAllResult {
  Array values;
  Array indices;
  Array inverse_indices;
  Array counts;
};

// As unique_inverse and unique_counts together, with where each first occurs in the flattened x.
inline UniqueAllResult unique_all(const Array& x) {
  static sw_function* const op = internal::FindOpForGood("unique_all");
  const internal::Results results(op, {x});
  return {results.At<Array>(0), results.At<Array>(1), results.At<Array>(2), results.At<Array>(3)};
}

struct UniqueCountsResult {
  Array values;
  Array counts;
};

// As unique_values, with how often each occurs.
inline UniqueCountsResult unique_counts(const Array& x) {
  static sw_function* const op = internal::FindOpForGood("unique_counts");
  const internal::Results results(op, {x});
  return {results.At<Array>(0), results.At<Array>(1)};
}

struct UniqueInverseResult {
  Array values;
  Array inverse_indices;
};

// As unique_values, with the indices among them that give x again.
inline UniqueInverseResult unique_inverse(const Array& x) {
  static sw_function* const op = internal::FindOpForGood("unique_inverse");
  const internal::Results results(op, {x});
  return {results.At<Array>(0), results.At<Array>(1)};
}

// The distinct elements of x in ascending order, of which each NaN is one. The shape depends on the
// values.
inline Array unique_values(const Array& x) {
  static sw_function* const op = internal::FindOpForGood("unique_values");
  return internal::Apply(op, {x});
}

// A view of x for each index along an axis.
inline std::vector<Array> unstack(const Array& x, Optional<kind::Integer> axis = {} /* 0 */) {
  static sw_function* const op = internal::FindOpForGood("unstack");
  return internal::Results(op, {x, axis}).All<Array>();
}

// The variance along the axes: the sum of the squared distances from the mean, divided by the count
// less the correction. NaN unless that is positive.
inline Array var(
    const Array& x,
    Optional<kind::Integers> axis = {},
    Optional<kind::Number> correction = {} /* 0.0 */,
    Optional<bool> keepdims = {} /* false */) {
  static sw_function* const op = internal::FindOpForGood("var");
  return internal::Apply(op, {x, axis, correction, keepdims});
}

// The dot product along an axis, with x1 conjugated; the other axes are broadcast.
inline Array vecdot(const Array& x1, const Array& x2, Optional<kind::Integer> axis = {} /* -1 */) {
  static sw_function* const op = internal::FindOpForGood("vecdot");
  return internal::Apply(op, {x1, x2, axis});
}

// x1 where the condition is nonzero, and x2 elsewhere.
inline Array where(
    Required<kind::Operand> condition,
    Required<kind::Operand> x1,
    Required<kind::Operand> x2) {
  static sw_function* const op = internal::FindOpForGood("where");
  return internal::Apply(op, {condition, x1, x2});
}

// A new array of zeros.
inline Array zeros(
    Required<kind::Integers> shape,
    Optional<DType> dtype = {},
    Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("zeros");
  return internal::Apply(op, {shape, dtype, device});
}

// A new array of zeros, shaped and ordered as x.
inline Array zeros_like(const Array& x, Optional<DType> dtype = {}, Optional<Device> device = {}) {
  static sw_function* const op = internal::FindOpForGood("zeros_like");
  return internal::Apply(op, {x, dtype, device});
}

}  // namespace stridewise
// NOLINTEND(readability-identifier-naming)
// clang-format on

#endif  // STRIDEWISE_CPP_OPS_HPP_
