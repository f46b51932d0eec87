// Convolution and pooling.

#include <algorithm>
#include <limits>

#include "core/algorithms/offload/transforms.h"
#include "core/algorithms/product/windows.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/indexes.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"
#include "core/ops/layers.h"
#include "core/ops/products.h"
#include "stridewise/view.h"

namespace sw {
namespace {

constexpr size_t kMostSpatialAxes = 3;
// Of sizes, so that no product of two overflows.
constexpr int64_t kLargest = int64_t{1} << 30;

Dims ForEachAxis(Dims given, size_t count, const char* name, int64_t least) {
  if (given.size() == 1) given.assign(count, int64_t{given[0]});
  if (given.size() != count) {
    Fail(SW_INVALID_ARGUMENT, name, " must be a number or have one for each of the ", count,
         " spatial axes, not ", ToString(given));
  }
  for (const int64_t number : given) {
    if (number >= least && number <= kLargest) continue;
    Fail(SW_INVALID_ARGUMENT, name, " must be from ", least, " to 2^30, not ", number);
  }
  return given;
}

// A parameter that is a number, or a list of them.
Dims SizesOf(const OpCall& call, size_t parameter, const char* name, int64_t usual) {
  if (call.option<std::vector<Dims>>(parameter))
    Fail(SW_WRONG_TYPE, name, " must be a number or a flat list");
  return call.option<Dims>(parameter).value_or(
      Dims{call.option<int64_t>(parameter).value_or(usual)});
}

// For each axis, what comes before and after it.
std::vector<Dims> PaddingOf(const OpCall& call, size_t parameter, size_t count) {
  std::vector<Dims> pairs = call.option<std::vector<Dims>>(parameter).value_or(std::vector<Dims>());
  if (!call.option<std::vector<Dims>>(parameter)) {
    const Dims flat = SizesOf(call, parameter, "padding", 0);
    for (const int64_t both : ForEachAxis(flat, count, "padding", 0)) pairs.push_back({both});
  }
  if (pairs.size() != count || std::ranges::any_of(pairs, [](const Dims& pair) {
        return pair.empty() || pair.size() > 2;
      })) {
    Fail(SW_INVALID_ARGUMENT, "padding must have a number or a pair for each of the ", count,
         " spatial axes");
  }
  for (Dims& pair : pairs) pair = ForEachAxis(pair, 2, "padding", 0);
  return pairs;
}

struct Geometry {
  Dims extents;  // of x, along the spatial axes
  Dims taps;
  Dims strides;
  Dims dilations;
  std::vector<Dims> padding;

  Slide SlideAlong(size_t i) const { return {taps[i], strides[i], dilations[i], padding[i][0]}; }

  // With `rounds_up`, a last window may reach past the padding, if it starts before that.
  Slides Windows(bool rounds_up = false) const {
    Slides slides;
    for (size_t i = 0; i < extents.size(); ++i) {
      Slide& slide = slides.emplace_back(SlideAlong(i));
      const int64_t padded = extents[i] + padding[i][0] + padding[i][1];
      const int64_t room = padded - slide.span() + (rounds_up ? slide.stride - 1 : 0);
      if (room < 0 || extents[i] == 0) {
        Fail(SW_INVALID_ARGUMENT, "a window that spans ", slide.span(),
             " elements does not fit spatial axis ", i, " of sizes ", ToString(extents),
             ", which has ", padded, " with its padding");
      }
      slide.count = (room / slide.stride) + 1;
      if (rounds_up && (slide.count - 1) * slide.stride >= extents[i] + slide.before) --slide.count;
    }
    return slides;
  }

  Slides Transposed(const Dims& further) const {
    Slides slides;
    for (size_t i = 0; i < extents.size(); ++i) {
      Slide& slide = slides.emplace_back(SlideAlong(i));
      if (further[i] >= std::max(slide.stride, slide.dilation)) {
        Fail(SW_INVALID_ARGUMENT, "output_padding ", further[i], " must be less than the stride ",
             slide.stride, " or the dilation ", slide.dilation);
      }
      CheckShape(Dims{extents[i], slide.stride}, 4);
      slide.count = ((extents[i] - 1) * slide.stride) + slide.span() + further[i] - padding[i][0] -
                    padding[i][1];
      if (slide.count < 1 || extents[i] == 0) {
        Fail(SW_INVALID_ARGUMENT, "sizes ", ToString(extents),
             " and their padding leave spatial axis ", i, " of the result no element");
      }
    }
    return slides;
  }
};

Dims Last(const Dims& dims, size_t count) { return {dims.end() - count, dims.end()}; }

void CheckChannels(const Tensor& x, const Tensor& w, int64_t groups, bool is_transposed) {
  const int64_t channels = x.shape()[x.layout.rank() + 1 - w.layout.rank()];
  const auto refuse = [&](const auto&... reason) {
    Fail(SW_INVALID_ARGUMENT, "cannot convolve shape ", ToString(x.shape()),
         " with weights of shape ", ToString(w.shape()), ": ", reason...);
  };
  if (groups < 1 || groups > kLargest) refuse("groups must be from 1 to 2^30, not ", groups);
  if (w.shape()[0] % groups != 0)
    refuse(groups, " groups do not divide ", w.shape()[0],
           is_transposed ? " channels" : " filters");
  const bool fits = is_transposed ? channels == w.shape()[0]
                                  : channels % groups == 0 && channels / groups == w.shape()[1];
  if (fits) return;
  if (is_transposed || groups == 1)
    refuse("it has ", channels, " channels, and they take ", w.shape()[is_transposed ? 0 : 1]);
  refuse("it has ", channels, " channels, and they take ", w.shape()[1], " in each of ", groups,
         " groups");
}

Tensor Conv(const OpCall& call) {
  const auto [given, w, dtype] = FactorsOf(call, 8);
  const size_t rank = w.layout.rank();
  const bool has_batch = given.layout.rank() == rank;
  if (rank < 3 || rank > 2 + kMostSpatialAxes || (!has_batch && given.layout.rank() + 1 != rank)) {
    Fail(SW_INVALID_ARGUMENT,
         "x must be (batch, channels, ...) and w (filters, channels, ...), with the same 1 to 3 "
         "spatial axes, not ",
         ToString(given.shape()), " and ", ToString(w.shape()));
  }
  const size_t count = rank - 2;
  const auto sizes = [&](size_t i, const char* name, int64_t least) {
    return ForEachAxis(SizesOf(call, i, name, least), count, name, least);
  };
  const Geometry geometry{Last(given.shape(), count),
                          ForEachAxis(Last(w.shape(), count), count, "a size of the filters", 1),
                          sizes(2, "stride", 1), sizes(4, "dilation", 1),
                          PaddingOf(call, 3, count)};
  const int64_t groups = call.option<int64_t>(5).value_or(1);
  const bool is_transposed = call.option<bool>(6).value_or(false);
  const Dims further = sizes(7, "output_padding", 0);
  CheckChannels(given, w, groups, is_transposed);
  const Tensor x = has_batch ? given : WithNewAxis(given, 0);
  if (!is_transposed) {
    if (std::ranges::max(further) > 0)
      Fail(SW_INVALID_ARGUMENT, "output_padding needs transposed=True");
    const Slides slides = geometry.Windows();
    const std::optional<Tensor> taken =
        call.wants_only_types ? std::nullopt
                              : offload::TryConvolve(call.graph, x, w, slides, groups, dtype);
    return WithoutAxes(taken ? *taken : Convolve(call.graph, x, w, slides, groups, dtype),
                       has_batch ? 0 : 1);
  }
  return WithoutAxes(
      ConvolveTransposed(call.graph, x, w, geometry.Transposed(further), groups, dtype),
      has_batch ? 0 : 1);
}

// The parameters are x, kernel_size, stride and padding.
Geometry GeometryOfPool(const OpCall& call, const Dims& dilation) {
  const Dims& shape = call.tensor(0).shape();
  const Dims& size = call.get<Dims>(1);
  const size_t count = size.size() != 1 || shape.size() < 2 ? size.size() : shape.size() - 2;
  if (count < 1 || count > std::min(kMostSpatialAxes, shape.size()) ||
      shape.size() + count > SW_MAX_RANK) {
    Fail(SW_INVALID_ARGUMENT,
         "x must be (batch, channels, ...) with 1 to 3 spatial axes, or end in those of "
         "kernel_size, not ",
         ToString(shape), " for ", ToString(size));
  }
  Geometry geometry{Last(shape, count), ForEachAxis(size, count, "kernel_size", 1),
                    ForEachAxis(call.option<Dims>(2).value_or(size), count, "stride", 1),
                    ForEachAxis(dilation, count, "dilation", 1), PaddingOf(call, 3, count)};
  for (size_t i = 0; i < count; ++i) {
    const int64_t span = geometry.SlideAlong(i).span();
    if (const int64_t most = std::ranges::max(geometry.padding[i]); most >= span) {
      Fail(SW_INVALID_ARGUMENT, "padding ", most, " would fill a whole window of ", span);
    }
  }
  return geometry;
}

Tensor MaxPool(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  if (IsComplex(x.dtype)) Fail(SW_WRONG_TYPE, Name(x.dtype), " numbers have no order");
  const Geometry geometry = GeometryOfPool(call, SizesOf(call, 4, "dilation", 1));
  const Scalar lowest = IsFloat(x.dtype)    ? Scalar(-std::numeric_limits<double>::infinity())
                        : IsSigned(x.dtype) ? Scalar(MinOf(x.dtype))
                                            : Scalar(false);
  return Pool(call.graph, x, geometry.Windows(call.option<bool>(5).value_or(false)), lowest,
              {ir::Op::kMax}, x.dtype);
}

Tensor AveragePool(const OpCall& call) {
  Graph& graph = call.graph;
  const Tensor& x = call.tensor(0);
  const DType dtype = IsInexact(x.dtype) ? x.dtype : graph.device().DefaultFloat();
  const Geometry geometry = GeometryOfPool(call, {1});
  const Slides slides = geometry.Windows(call.option<bool>(4).value_or(false));
  // The windows over an array of ones tell how many elements each counts.
  Slides counting = slides;
  Dims counted = geometry.extents;
  bool are_all_whole = true;
  for (size_t i = 0; i < slides.size(); ++i) {
    Slide& slide = counting[i];
    if (call.option<bool>(5).value_or(true))
      counted[i] += std::exchange(slide.before, 0) + geometry.padding[i][1];
    are_all_whole = are_all_whole && slide.before == 0 &&
                    ((slide.count - 1) * slide.stride) + slide.taps <= counted[i];
  }
  if (are_all_whole)
    return Pool(graph, x, slides, false, {.combine = ir::Op::kAdd, .averages = true}, dtype);
  const DType wide = ComputedAs(dtype);
  const Tensor ones = BroadcastView(Materialize(graph, Scalar(true), DType::kInt32), counted);
  const Tensor counts = Pool(graph, ones, counting, false, {ir::Op::kAdd}, DType::kInt32);
  const Tensor sums = Pool(graph, x, slides, false, {ir::Op::kAdd}, wide);
  const ElementFunction mean = [](E v) {
    return IsComplex(v[0].type()) ? ir::Value(v[0].real() / v[1], v[0].imaginary() / v[1])
                                  : v[0] / v[1];
  };
  return Compute(graph, dtype, {AsIs(sums), {counts, PartOf(wide)}}, mean, 6);
}

}  // namespace

void AddConvolutionAndPools(std::vector<Op>& ops) {
  constexpr Parameter kPadding = {"padding", SW_PARAMETER_INTEGER_LISTS, "0"};
  constexpr Parameter kDilation = {"dilation", SW_PARAMETER_INTEGER_LISTS, "1"};
  constexpr Parameter kSize = {"kernel_size", SW_PARAMETER_INTEGERS};
  constexpr Parameter kStride = {"stride", SW_PARAMETER_INTEGERS, "None"};
  constexpr Parameter kCeil = {"ceil_mode", SW_PARAMETER_BOOL, "False"};
  ops.push_back(
      {"conv",
       "The convolution, without flipping, of x, (batch, channels, ...), with w, (filters, "
       "channels / groups, ...), along 1 to 3 spatial axes. If transposed, w is (channels, filters "
       "/ groups, ...). A dtype is that of the sums and the result.",
       {kArrayParameter,
        {"w", SW_PARAMETER_ARRAY},
        {"stride", SW_PARAMETER_INTEGER_LISTS, "1"},
        kPadding,
        kDilation,
        {"groups", SW_PARAMETER_INTEGER, "1"},
        {"transposed", SW_PARAMETER_BOOL, "False"},
        {"output_padding", SW_PARAMETER_INTEGER_LISTS, "0"},
        KeywordOnly(kDTypeParameter)},
       Conv});
  ops.push_back({"max_pool",
                 "The largest element of each window of x, (batch, channels, ...). The stride is "
                 "the kernel size unless it is given.",
                 {kArrayParameter, kSize, kStride, kPadding, kDilation, kCeil},
                 MaxPool});
  ops.push_back({"avg_pool",
                 "The mean of each window of x, (batch, channels, ...). The stride is the kernel "
                 "size unless it is given.",
                 {kArrayParameter,
                  kSize,
                  kStride,
                  kPadding,
                  kCeil,
                  {"count_include_pad", SW_PARAMETER_BOOL, "True"}},
                 AveragePool});
}

}  // namespace sw
