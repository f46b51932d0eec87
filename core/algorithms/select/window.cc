#include "core/algorithms/select/window.h"

#include <algorithm>

#include "core/algorithms/select/selection.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/graph/indexes.h"
#include "core/device/traits.h"

namespace sw {
namespace {

using ir::Value;

// Whether a window may start at x[0] if the last such position is x[1].
Value Fits(E x) {
  const DType natural = UnsignedOfBits(Bits(x[0].type()));
  return Convert(x[0], natural) <= Convert(x[1], natural);
}

// x[0] modulo x[1], from 0 up.
Value Wrapped(E x) {
  const Value rest = x[0] % x[1];
  return IsSigned(rest.type()) ? Select(rest < rest.Like(0), rest + x[1], rest) : rest;
}

Error Misfit(const std::string& start, int64_t size, int axis, int64_t extent) {
  return {SW_OUT_OF_RANGE, absl::StrCat("a window of ", size, " from ", start,
                                        " does not fit axis ", axis, ", of length ", extent)};
}

void CheckStart(const Operand& start) {
  if (const auto* tensor = std::get_if<Tensor>(&start)) {
    if (IsInteger(tensor->dtype) && tensor->layout.rank() == 0) return;
    Fail(SW_WRONG_TYPE, "start must be one integer, not an array of ", Name(tensor->dtype),
         " with shape ", ToString(tensor->shape()));
  }
  const auto& number = std::get<Scalar>(start);
  if (!std::holds_alternative<int64_t>(number) && !std::holds_alternative<uint64_t>(number)) {
    Fail(SW_WRONG_TYPE, "start must be an integer, not a ",
         std::holds_alternative<bool>(number) ? "bool"
         : IsComplex(number)                  ? "complex"
                                              : "float");
  }
}

// A window's elements, as the operands of a gather or a scatter.
struct Addresses {
  Tensor base;                    // has the window's shape
  std::optional<Tensor> offsets;  // absent if `base` is the window itself
  Operand fits = true;
};

class Locator {
 public:
  // Checks the window, as far as the host can.
  Locator(Graph& graph, const Tensor& x, const AxisWindow& window)
      : graph_(graph), x_(x), window_(window), extent_(x.shape()[window.axis]) {
    CheckStart(window.start);
    if (window.size < 0) Fail(SW_INVALID_ARGUMENT, "size ", window.size, " cannot be negative");
    CheckShape(Shape(window.size), ItemSize(x.dtype));
    if (window.size > extent_ && (!window.wraps || extent_ == 0)) {
      Fail(SW_OUT_OF_RANGE, "a window of ", window.size, " does not fit axis ", window.axis,
           ", of length ", extent_);
    }
  }

  Dims Shape(int64_t size) const {
    Dims shape = x_.shape();
    shape[window_.axis] = size;
    return shape;
  }

  // Leaves out the window's first `skipped` positions, which only one that wraps may do.
  Addresses Locate(int64_t skipped = 0) const {
    const int64_t size = window_.size - skipped;
    const auto* start = std::get_if<Tensor>(&window_.start);
    if (!window_.wraps)
      return start != nullptr ? Checked(*start) : Addresses{At(KnownStart(), size)};
    if (ElementCount(Shape(size)) == 0) return {At(0, size)};
    if (start == nullptr) {
      const int64_t first = (KnownStart() + skipped) % extent_;
      return first + size <= extent_ ? Addresses{At(first, size)} : Around(first, 0, size);
    }
    const DType wide = WideIndexType(graph_, start->dtype);
    return Around(Compute(graph_, wide, wide, {*start, extent_}, Wrapped, 4), skipped % extent_,
                  size);
  }

 private:
  // A view of x, which repeats one position if `step` is 0.
  Tensor At(int64_t first, int64_t size, int64_t step = 1) const {
    Layout layout = x_.layout;
    layout.shape[window_.axis] = size;
    if (layout.count() > 0) layout.offset += first * Stride();
    layout.strides[window_.axis] = step * Stride();
    return x_.WithLayout(std::move(layout));
  }

  int64_t Stride() const {
    return extent_ > 1 && x_.layout.count() > 0 ? x_.layout.strides[window_.axis] : 0;
  }

  int64_t KnownStart() const {
    const auto& number = std::get<Scalar>(window_.start);
    const auto position = [&]<typename T>(T start) {
      if (window_.wraps) {
        const auto rest = static_cast<int64_t>(start % static_cast<T>(extent_));
        return rest < 0 ? rest + extent_ : rest;
      }
      if (std::cmp_less(start, 0) || std::cmp_greater(start, extent_ - window_.size)) {
        throw Misfit(absl::StrCat(start), window_.size, window_.axis, extent_);
      }
      return static_cast<int64_t>(start);
    };
    const auto* natural = std::get_if<uint64_t>(&number);
    return natural != nullptr ? position(*natural) : position(std::get<int64_t>(number));
  }

  // The offset and the condition do not depend on the report, so no kernel waits for the check's.
  Addresses Checked(const Tensor& start) const {
    const DType type = graph_.device().DefaultInteger();
    const DType wide = WideIndexType(graph_, start.dtype);
    const int64_t last = extent_ - window_.size;
    // A window that is no longer than the axis fits at 0, so a bad start serves as the report.
    const ElementFunction if_bad = [](E x) { return Select(Fits(x), x[0].Like(0), x[0]); };
    const auto describe = [wide, size = window_.size, axis = window_.axis,
                           extent = extent_](int64_t reported) {
      return Misfit(ReportedIndexText(reported, wide), size, axis, extent);
    };
    graph_.Add(Check{Compute(graph_, type, wide, {start, last}, if_bad), describe});
    const ElementFunction offset = [](E x) { return Select(Fits(x), x[0], x[0].Like(0)) * x[2]; };
    return {At(0, window_.size), Compute(graph_, type, type, {start, last, Stride()}, offset),
            Compute(graph_, DType::kBool, wide, {start, last}, Fits)};
  }

  // For `size` positions from first + further, each of which is below the extent.
  Addresses Around(const Operand& first, int64_t further, int64_t size) const {
    const Reach reach = ReachOf(x_.shape(), x_.layout.strides);
    CheckShape(Dims{std::max(size, extent_)}, 4);
    const DType type = IndexTypeFor(std::max(reach.highest - reach.lowest, size + (2 * extent_)));
    const ElementFunction by_division = [](E x) { return (x[0] + x[1]) % x[2]; };
    const ElementFunction by_subtraction = [](E x) {
      const Value sum = x[0] + x[1];
      return Select(sum < x[2], sum, sum - x[2]);
    };
    const Operand from =
        further == 0 ? first
                     : Compute(graph_, type, type, {first, further, extent_}, by_subtraction);
    Dims shape(x_.layout.rank(), 1);
    shape[window_.axis] = size;
    const Tensor steps = Reshaped(graph_, graph_.Iota(size), shape);
    const bool is_long = size > extent_;
    const Tensor positions = Compute(graph_, type, type, {from, steps, extent_},
                                     is_long ? by_division : by_subtraction, is_long ? 20 : 3);
    return {At(0, size, /*step=*/0),
            Compute(graph_, type, type, {positions, Stride()}, [](E x) { return x[0] * x[1]; })};
  }

  Graph& graph_;
  const Tensor& x_;
  const AxisWindow& window_;
  const int64_t extent_;
};

Tensor Permuted(const Tensor& tensor, const Dims& shape, const Dims& order) {
  return tensor.WithLayout(Permute(Broadcast(tensor.layout, shape), order));
}

}  // namespace

Tensor ReadWindow(Graph& graph, const Tensor& x, const AxisWindow& window) {
  const Addresses elements = Locator(graph, x, window).Locate();
  if (elements.offsets) return graph.Gather(elements.base, *elements.offsets);
  return graph.Copy(elements.base, DenseLike(elements.base.layout));
}

void WriteWindow(Graph& graph, const Tensor& x, const AxisWindow& window, const Tensor& values) {
  CheckWritable(x);
  const Locator locator(graph, x, window);
  const int64_t overwritten = std::max<int64_t>(window.size - x.shape()[window.axis], 0);
  const Tensor kept =
      Sliced(values.WithLayout(Broadcast(values.layout, locator.Shape(window.size))), window.axis,
             overwritten, window.size);
  const Addresses elements = locator.Locate(overwritten);
  if (kept.layout.count() == 0) return;
  if (!elements.offsets) return graph.Assign(elements.base, kept);
  // A scatter's loops keep their order, so they are given in that of x's memory.
  const Dims order = MemoryOrder(x.layout);
  const Dims& shape = kept.shape();
  graph.Scatter(Permuted(elements.base, shape, order), Permuted(*elements.offsets, shape, order),
                {Permuted(kept, shape, order), x.dtype}, elements.fits);
}

}  // namespace sw
