#include "core/ops/fourier.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/algorithms/fft/fft.h"
#include "core/algorithms/offload/transforms.h"
#include "core/compiler/graph/conversion.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"

namespace sw {
namespace {

// Without `axes`, they are the last ones, as many as there are lengths.
Dims FourierAxes(const OpCall& call) {
  const size_t rank = call.tensor(0).layout.rank();
  const std::optional<Dims> lengths = call.option<Dims>(1);
  Dims last(lengths ? lengths->size() : rank);
  std::iota(last.begin(), last.end(), -std::ssize(last));
  Dims axes = call.option<Dims>(2).value_or(last);
  if (lengths && lengths->size() != axes.size()) {
    Fail(SW_INVALID_ARGUMENT, "the lengths ", ToString(*lengths), " do not match the axes ",
         ToString(axes));
  }
  for (int64_t& axis : axes) axis = NormalizeAxis(axis, rank);
  return axes;
}

// The power of the length by which a transform divides.
double FourierNorm(const OpCall& call, bool is_inverse) {
  const std::string norm = call.option<std::string>(3).value_or("backward");
  if (norm == "ortho") return 0.5;
  if (norm != "backward" && norm != "forward") {
    Fail(SW_INVALID_ARGUMENT, "norm must be 'backward', 'ortho' or 'forward', not '", norm, "'");
  }
  return is_inverse == (norm == "backward") ? 1 : 0;
}

int64_t FourierLength(const OpCall& call, size_t place, int64_t axis, fft::Kind kind) {
  // No memory holds a longer line, and the algorithms' sums of lengths cannot overflow.
  constexpr int64_t kLongest = int64_t{1} << 40;
  const int64_t extent = call.tensor(0).shape()[axis];
  int64_t length = kind == fft::Kind::kToReal ? 2 * (std::min(extent, kLongest) - 1) : extent;
  if (const std::optional<Dims> lengths = call.option<Dims>(1)) {
    length = (*lengths)[place] == -1 ? extent : (*lengths)[place];
  }
  if (length < 1 || length > kLongest) {
    Fail(SW_INVALID_ARGUMENT, "the length of a transform must be from 1 to 2^40, but is ", length,
         " along axis ", axis, " of shape ", ToString(call.tensor(0).shape()));
  }
  return length;
}

// The part of the input that the transforms read. Cutting it first bounds what lies between them.
Tensor ReadPart(const OpCall& call, const Dims& axes, fft::Kind kind) {
  Tensor x = call.tensor(0);
  for (size_t place = 0; place < axes.size(); ++place) {
    const auto axis = static_cast<int>(axes[place]);
    if (std::ranges::count(axes, axis) > 1) continue;
    const bool is_half = kind == fft::Kind::kToReal && place + 1 == axes.size();
    const int64_t length = FourierLength(call, place, axis, is_half ? kind : fft::Kind::kForward);
    x = Sliced(x, axis, 0, std::min(is_half ? (length / 2) + 1 : length, x.shape()[axis]));
  }
  return x;
}

// Offers the driver a transform over the axes from the place `first` up to `end`.
std::optional<Tensor> OfferFourier(const OpCall& call, const Tensor& x, const Dims& axes,
                                   size_t first, size_t end, fft::Kind kind) {
  const DimSpan some = DimSpan(axes).subspan(first, end - first);
  const auto repeats = [&](int64_t axis) { return std::ranges::count(some, axis) > 1; };
  if (call.wants_only_types || std::ranges::any_of(some, repeats)) return std::nullopt;
  const double norm = FourierNorm(call, fft::Transform{kind}.is_inverse());
  Dims lengths;
  double scale = 1;
  for (size_t place = first; place < end; ++place) {
    lengths.push_back(FourierLength(call, place, axes[place], kind));
    scale *= std::pow(static_cast<double>(lengths.back()), -norm);
  }
  return offload::TryFourier(call.graph, x, some, lengths, kind, scale);
}

// The last of the axes has a transform of this kind, and the others have complex ones.
Tensor FourierOf(const OpCall& call, fft::Kind kind) {
  Graph& graph = call.graph;
  const DType given = call.tensor(0).dtype;
  const fft::Transform last{kind};
  if (kind == fft::Kind::kFromReal && IsComplex(given)) {
    Fail(SW_WRONG_TYPE, "the input must be real, not ", Name(given));
  }
  const Dims axes = FourierAxes(call);
  const double norm = FourierNorm(call, last.is_inverse());
  if (axes.empty() && last.is_real()) Fail(SW_INVALID_ARGUMENT, "a real transform needs an axis");
  const DType part = IsFloat(PartOf(given)) ? PartOf(given) : graph.device().DefaultFloat();
  const DType wide = ComputedAs(part);
  Tensor x = Converted(graph, ReadPart(call, axes, kind),
                       kind == fft::Kind::kFromReal ? wide : ComplexOf(wide));
  if (axes.empty()) return graph.Copy(x, DenseLike(x.layout));
  if (axes.size() > 1 && kind != fft::Kind::kToReal) {
    if (const auto whole = OfferFourier(call, x, axes, 0, axes.size(), kind)) return *whole;
  }
  for (size_t step = 0; step < axes.size(); ++step) {
    const size_t place = kind == fft::Kind::kToReal ? step : axes.size() - 1 - step;
    const fft::Kind own = place + 1 == axes.size() ? kind
                          : last.is_inverse()      ? fft::Kind::kInverse
                                                   : fft::Kind::kForward;
    if (const auto taken = OfferFourier(call, x, axes, place, place + 1, own)) {
      x = *taken;
      continue;
    }
    const int64_t length = FourierLength(call, place, axes[place], own);
    x = fft::Transformed(graph, x, static_cast<int>(axes[place]),
                         {own, length, std::pow(static_cast<double>(length), -norm)});
  }
  // As in NumPy, halves come back as halves unless a complex transform has widened them.
  return kind == fft::Kind::kToReal && axes.size() == 1 ? Converted(graph, x, part) : x;
}

}  // namespace

void AddFourierOps(std::vector<Op>& ops) {
  const auto add = [&](const char* name, const char* summary, fft::Kind kind) {
    ops.push_back({name,
                   summary,
                   {kArrayParameter,
                    KeywordOnly({"s", SW_PARAMETER_INTEGERS, "None"}),
                    {"axes", SW_PARAMETER_INTEGERS, "None"},
                    {"norm", SW_PARAMETER_STRING, "'backward'"}},
                   [kind](const OpCall& call) { return FourierOf(call, kind); }});
  };
  add("fftn",
      "The discrete Fourier transform over the axes, which are first cut or padded with zeros to "
      "the lengths s. The norm names the direction that divides by the length, or is 'ortho'.",
      fft::Kind::kForward);
  add("ifftn", "The inverse of fftn.", fft::Kind::kInverse);
  add("rfftn", "fftn of a real array, without the negative frequencies of the last of the axes.",
      fft::Kind::kFromReal);
  add("irfftn",
      "The inverse of rfftn. The lengths s are the result's, and by default the last is even.",
      fft::Kind::kToReal);
}

}  // namespace sw
