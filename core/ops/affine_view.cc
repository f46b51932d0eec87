#include "core/ops/affine_view.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/ops/arrays.h"

namespace sw {
namespace {

// For each axis of the result, how far one step along it moves along each axis of x.
std::vector<Dims> StepsOf(const OpCall& call, size_t result_rank, size_t rank) {
  if (result_rank == 0 && call.option<Dims>(2) == Dims{}) return {};
  const std::optional<std::vector<Dims>> steps = call.option<std::vector<Dims>>(2);
  if (!steps || steps->size() != result_rank ||
      std::ranges::any_of(*steps, [&](const Dims& row) { return row.size() != rank; })) {
    Fail(SW_INVALID_ARGUMENT, "steps must be ", result_rank, " lists, one for each axis of the ",
         "result, of ", rank, " integers, one for each axis of x");
  }
  return *steps;
}

void CheckWithin(const Tensor& x, const Dims& shape, const std::vector<Dims>& steps) {
  for (size_t axis = 0; axis < x.layout.rank(); ++axis) {
    Dims along;
    for (const Dims& row : steps) along.push_back(row[axis]);
    const Reach reach = ReachOf(shape, along);
    if (reach.lowest < 0 || reach.highest >= x.shape()[axis]) {
      Fail(SW_INVALID_ARGUMENT, "the view reaches index ",
           reach.lowest < 0 ? reach.lowest : reach.highest, " of axis ", axis, ", but x has shape ",
           ToString(x.shape()));
    }
  }
}

Tensor AffineView(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const Dims& shape = call.get<Dims>(1);
  CheckShape(shape, ItemSize(x.dtype));
  const std::vector<Dims> steps = StepsOf(call, shape.size(), x.layout.rank());
  Tensor view = x.WithLayout({shape, Dims(shape.size(), 0), x.layout.offset});
  if (view.layout.count() > 0) {
    CheckWithin(x, shape, steps);
    for (size_t i = 0; i < shape.size(); ++i) {
      if (shape[i] == 1) continue;  // Its steps are never taken, so they may be of any size.
      for (size_t axis = 0; axis < x.layout.rank(); ++axis) {
        view.layout.strides[i] += steps[i][axis] * x.layout.strides[axis];
      }
    }
  }
  view.read_only =
      x.read_only || call.option<bool>(3).value_or(false) || MayOverlapItself(view.layout);
  return view;
}

}  // namespace

Op AffineViewOp() {
  return Moving({"affine_view",
                 "A view that begins at the first element of x, and in which a step along axis i "
                 "is steps[i][j] steps along each axis j of x. It must stay within x, and is "
                 "read-only if it may overlap itself.",
                 {kArrayParameter,
                  kShapeParameter,
                  {"steps", SW_PARAMETER_INTEGER_LISTS},
                  {"read_only", SW_PARAMETER_BOOL, "False"}},
                 AffineView});
}

}  // namespace sw
