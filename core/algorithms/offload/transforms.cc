#include "core/algorithms/offload/transforms.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/algorithms/tensors.h"
#include "core/compiler/codegen/offload/offer.h"
#include "core/compiler/codegen/product/product.h"
#include "core/compiler/graph/conversion.h"
#include "core/device/traits.h"
#include "stridewise/offload.h"

namespace sw::offload {
namespace {

// Whether a recent elementwise op has made x, so that the core's own kernel could compute it
// instead.
bool WouldFuse(const Graph& graph, const Tensor& x) {
  constexpr int kRecent = 8;
  for (const Node& node : graph.nodes() | std::views::reverse | std::views::take(kRecent)) {
    if (node.is_opaque() || node.target.storage != x.storage) continue;
    return !node.reduction && !graph.storages()[x.storage].is_reassigned;
  }
  return false;
}

// The signals of a dense array: its axes from the outermost, and where the signal's lie among them.
class Signals {
 public:
  Signals(const Layout& dense, DimSpan axes) {
    for (const int64_t axis : MemoryOrder(dense)) {
      if (dense.shape[axis] == 1) continue;
      if (std::ranges::count(axes, axis) > 0) places_.push_back(std::ssize(order_));
      order_.push_back(axis);
    }
  }

  bool AreNeighbours(size_t count) const {
    return places_.size() == count && places_.back() - places_.front() + 1 == std::ssize(places_);
  }
  int64_t innermost_axis() const { return order_[places_.back()]; }

  // As (outer, signal..., inner).
  Tensor Offered(const Tensor& x) const {
    Dims shape(places_.size() + 2, 1);
    for (int64_t i = 0; i < std::ssize(order_); ++i) {
      shape[std::clamp<int64_t>(i + 1 - places_.front(), 0, std::ssize(shape) - 1)] *=
          x.shape()[order_[i]];
    }
    Layout layout = Layout::RowMajor(shape);
    layout.offset = x.layout.offset;
    return x.WithLayout(layout);
  }

 private:
  Dims order_;
  Dims places_;
};

Tensor Scaled(Graph& graph, const Tensor& x, double scale) {
  if (scale == 1) return x;
  return Compute(graph, x.dtype, {{x, x.dtype}, {scale, PartOf(x.dtype)}},
                 [](E v) { return ir::Value(v[0].real() * v[1], v[0].imaginary() * v[1]); });
}

// Drops the imaginary parts that no real signal of that length has.
Tensor AsHalfSpectrum(Graph& graph, const Tensor& x, int64_t axis, int64_t length) {
  Tensor frequencies = graph.Iota(x.shape()[axis]);
  while (frequencies.layout.rank() + axis < x.layout.rank()) {
    frequencies = WithNewAxis(frequencies, 1);
  }
  const DType index = frequencies.dtype;
  return Compute(
      graph, x.dtype,
      {{x, x.dtype}, {frequencies, index}, {length % 2 == 0 ? length / 2 : 0, index}},
      [](E v) {
        const ir::Value real = Convert(v[0].real(), v[0].type());
        return Select(v[1] == v[1].Like(0), real, Select(v[1] == v[2], real, v[0]));
      },
      3);
}

// Fills `target` with x, and with zeros where that is smaller.
void AssignPadded(Graph& graph, const Tensor& target, const Tensor& x) {
  if (x.shape() != target.shape()) graph.Assign(target, Filled(graph, Dims(), x.dtype, false));
  graph.Assign(target.WithLayout({x.shape(), target.layout.strides}), x);
}

}  // namespace

std::optional<Tensor> TryFourier(Graph& graph, const Tensor& given, DimSpan axes, DimSpan lengths,
                                 fft::Kind kind, double scale) {
  if (!MayOffload(graph.device()) || given.layout.count() == 0) return std::nullopt;
  const fft::Transform last{kind, lengths.back()};
  const bool is_to_real = kind == fft::Kind::kToReal;
  Dims shape = given.shape();
  for (size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = lengths[i];
  Dims result_shape = shape;
  shape[axes.back()] = last.taken();
  result_shape[axes.back()] = last.given();
  Tensor x = given;
  for (const int64_t axis : axes) x = Sliced(x, static_cast<int>(axis), 0, shape[axis]);
  const DType part = PartOf(x.dtype);
  CheckShape(shape, 2 * ItemSize(part));
  CheckShape(result_shape, 2 * ItemSize(part));
  const Dims order = MemoryOrder(DenseLike(x.layout));
  const Layout layout = Layout::Dense(shape, order);
  const Signals signals(layout, axes);
  if (!signals.AreNeighbours(axes.size()) ||
      (last.is_real() && signals.innermost_axis() != axes.back())) {
    return std::nullopt;
  }

  // A library may overwrite a spectrum, so that is always a copy, which also takes the scale.
  const bool copies = is_to_real || x.shape() != shape || !IsDense(x.layout) || !CanOffer(graph, x);
  const Tensor input = copies ? graph.Temporary(x.dtype, layout) : x;
  const Tensor y =
      graph.Temporary(is_to_real ? part : ComplexOf(part), Layout::Dense(result_shape, order));
  const double stages = std::log2(static_cast<double>(ElementCount(lengths)));
  Offer offer(graph, SW_OFFLOAD_FFT, stages * static_cast<double>(BytesOf(y)) / 32);
  offer.Add(signals.Offered(input), SW_ACCESS_READ | (is_to_real ? SW_ACCESS_WRITE : 0));
  offer.Add(signals.Offered(y), SW_ACCESS_WRITE);
  offer.SetParameters(sw_offload_fft{.is_inverse = last.is_inverse() ? 1U : 0U});
  if (copies || WouldFuse(graph, x)) offer.NoteExtraPass(input);
  if (!is_to_real && scale != 1) offer.NoteExtraPass(y);
  if (!offer.IsTaken()) return std::nullopt;
  if (is_to_real) x = Scaled(graph, AsHalfSpectrum(graph, x, axes.back(), last.length), scale);
  if (copies) AssignPadded(graph, input, x);
  offer.AddToGraph();
  return is_to_real ? y : Scaled(graph, y, scale);
}

std::optional<Tensor> TryConvolve(Graph& graph, const Tensor& x, const Tensor& w,
                                  const Slides& slides, int64_t groups, DType dtype) {
  const bool has_offered_types =
      IsFloat(x.dtype) && w.dtype == x.dtype && (dtype == x.dtype || dtype == ComputedAs(x.dtype));
  if (!MayOffload(graph.device()) || !has_offered_types) return std::nullopt;
  const int64_t filters = w.shape()[0];
  const Layout layout = LayoutOfConvolution(x, filters, slides, dtype);
  if (layout.count() == 0 || x.layout.count() == 0) return std::nullopt;
  Offer offer(graph, SW_OFFLOAD_CONVOLUTION,
              CostOfProduct(1, layout.count() / filters, filters, w.layout.count() / filters,
                            ComputedAs(dtype)));
  sw_offload_convolution parameters{.groups = static_cast<uint32_t>(groups)};
  for (size_t i = 0; i < slides.size(); ++i) {
    parameters.strides[i] = slides[i].stride;
    parameters.dilations[i] = slides[i].dilation;
    parameters.padding[i] = slides[i].before;
  }
  offer.SetParameters(parameters);
  for (const Tensor& factor : {x, w}) {
    offer.Read(factor);
    if (WouldFuse(graph, factor)) offer.NoteExtraPass(factor);
  }
  Tensor y = offer.Result(dtype, layout);
  if (!offer.IsTaken()) return std::nullopt;
  offer.AddToGraph();
  return y;
}

std::optional<Tensor> TryAttend(Graph& graph, const Attention& attention,
                                const Layout& dense_layout) {
  const DType dtype = attention.q.dtype;
  if (!MayOffload(graph.device()) || attention.k.dtype != dtype || attention.v.dtype != dtype) {
    return std::nullopt;
  }
  // The members of a group become the last axis of the batch.
  constexpr int kGroup = Attention::kPositions;
  const auto by_group = [](const Tensor& x) {
    return x.WithLayout(MoveAxis(x.layout, kGroup + 1, kGroup));
  };
  const int64_t features = attention.k.shape().back() + attention.v.shape().back();
  Offer offer(graph, SW_OFFLOAD_ATTENTION,
              CostOfProduct(attention.matrices(), attention.rows(), attention.keys(), features,
                            ComputedAs(dtype)));
  offer.Read(by_group(attention.q));
  for (const Tensor& shared : {attention.k, attention.v}) {
    Tensor repeated = WithNewAxis(shared, kGroup);
    repeated.layout.shape[kGroup] = attention.group();
    repeated.layout.strides[kGroup] = 0;
    offer.Read(repeated);
  }
  Tensor y = graph.Temporary(dtype, dense_layout);
  offer.Add(by_group(y), SW_ACCESS_WRITE);
  if (attention.mask) offer.Read(by_group(*attention.mask));
  offer.SetParameters(sw_offload_attention{.is_causal = attention.is_causal ? 1U : 0U});
  offer.SetConstant(attention.scale);
  if (!offer.IsTaken()) return std::nullopt;
  offer.AddToGraph();
  return y;
}

}  // namespace sw::offload
