// The ops that rearrange, join, split and repeat arrays.

#include <algorithm>
#include <limits>

#include "core/algorithms/join_host.h"
#include "core/base/error.h"
#include "core/compiler/graph/promotion.h"
#include "core/ops/affine_view.h"
#include "core/ops/arrays.h"
#include "core/ops/reductions.h"

namespace sw {
namespace {

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();

Tensor WithNewAxes(const Tensor& x, DimSpan axes) {
  Dims shape(x.layout.rank() + axes.size(), 1);
  CheckShape(shape, 1);
  const uint32_t added = AxisMask(axes, shape.size());
  const int64_t* extent = x.shape().data();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (((added >> axis) & 1) == 0) shape[axis] = *extent++;
  }
  return x.WithLayout(Reshape(x.layout, shape));
}

Tensor ExpandDims(const OpCall& call) { return WithNewAxes(call.tensor(0), call.get<Dims>(1)); }

Tensor Squeeze(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const std::optional<Dims> named = call.option<Dims>(1);
  uint32_t axes = AxesOrAll(named, x.layout.rank());
  for (size_t axis = 0; axis < x.layout.rank(); ++axis) {
    const uint32_t bit = uint32_t{1} << axis;
    if (x.shape()[axis] == 1 || (axes & bit) == 0) continue;
    if (named) {
      Fail(SW_INVALID_ARGUMENT, "axis ", axis, " of shape ", ToString(x.shape()),
           " does not have extent 1");
    }
    axes &= ~bit;
  }
  return WithoutAxes(x, axes);
}

Tensor Flip(const OpCall& call) {
  Tensor x = call.tensor(0);
  const uint32_t axes = AxesOrAll(call.option<Dims>(1), x.layout.rank());
  for (int axis = 0; axis < std::ssize(x.shape()); ++axis) {
    if (((axes >> axis) & 1) != 0) x.layout = Slice(x.layout, axis, -1, -kLargest - 1, -1);
  }
  return x;
}

Tensor MoveAxes(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const Dims& sources = call.get<Dims>(1);
  const Dims& destinations = call.get<Dims>(2);
  const size_t rank = x.layout.rank();
  if (sources.size() != destinations.size()) {
    Fail(SW_INVALID_ARGUMENT, "source ", ToString(sources), " and destination ",
         ToString(destinations), " differ in length");
  }
  const uint32_t moved = AxisMask(sources, rank);
  const uint32_t taken = AxisMask(destinations, rank);
  Dims order(rank);
  for (size_t i = 0; i < sources.size(); ++i) {
    order[NormalizeAxis(destinations[i], rank)] = sources[i];
  }
  int64_t next = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (((taken >> axis) & 1) != 0) continue;
    while (((moved >> next) & 1) != 0) ++next;
    order[axis] = next++;
  }
  return x.WithLayout(Permute(x.layout, order));
}

Tensor MatrixTranspose(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const auto rank = static_cast<int>(x.layout.rank());
  if (rank < 2) {
    Fail(SW_INVALID_ARGUMENT, "needs at least 2 axes, but the shape is ", ToString(x.shape()));
  }
  return x.WithLayout(MoveAxis(x.layout, rank - 1, rank - 2));
}

Tensors BroadcastArrays(const OpCall& call) {
  Tensors arrays = call.get<Tensors>(0);
  Dims shape;
  for (const Tensor& x : arrays) shape = BroadcastShapes(shape, x.shape());
  for (Tensor& x : arrays) x = BroadcastView(x, shape);
  return arrays;
}

Tensors Unstack(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const int axis = NormalizeAxis(call.option<int64_t>(1).value_or(0), x.layout.rank());
  CheckTracedSteps(call, x.shape()[axis]);
  Tensors layers;
  layers.reserve(x.shape()[axis]);
  for (int64_t i = 0; i < x.shape()[axis]; ++i) {
    layers.push_back(WithoutAxes(Sliced(x, axis, i, i + 1), uint32_t{1} << axis));
  }
  return layers;
}

const Tensors& PiecesOf(const OpCall& call) {
  const auto& pieces = call.get<Tensors>(0);
  if (pieces.empty()) Fail(SW_INVALID_ARGUMENT, "needs at least one array");
  return pieces;
}

int64_t JoinedExtent(int64_t a, int64_t b) {
  if (a > kLargest - b) Fail(SW_INVALID_ARGUMENT, "the result is too large: its size overflows");
  return a + b;
}

DType CommonType(const Graph& graph, const Tensors& pieces) {
  return ResultType(Operands(pieces), graph.device());
}

// In the pieces' memory order if they agree on one.
Layout JoinedLayout(const Tensors& pieces, const Dims& shape) {
  CheckShape(shape, 1);
  const Dims order = MemoryOrder(DenseLike(pieces[0].layout));
  const bool agree = std::ranges::all_of(
      pieces, [&](const Tensor& piece) { return MemoryOrder(piece.layout) == order; });
  return agree ? Layout::Dense(shape, order) : Layout::RowMajor(shape);
}

Tensor ConcatenateFlat(Graph& graph, const Tensors& pieces) {
  Tensors vectors;
  for (const Tensor& piece : pieces) {
    if (IsRowMajor(piece.layout)) vectors.push_back(Flattened(graph, piece));
  }
  if (vectors.size() == pieces.size()) return Concatenate(graph, vectors, 0);
  int64_t total = 0;
  for (const Tensor& piece : pieces) total = JoinedExtent(total, piece.layout.count());
  Tensor result = graph.Temporary(CommonType(graph, pieces), NewLayout(Dims{total}));
  int64_t start = 0;
  AssignPieces(graph, result, pieces, [&](const Tensor& piece) {
    Layout place = Layout::RowMajor(piece.shape());
    place.offset = std::exchange(start, start + piece.layout.count());
    return result.WithLayout(std::move(place));
  });
  return result;
}

Tensor Stack(const OpCall& call) {
  Tensors pieces = PiecesOf(call);
  const Dims shape = pieces[0].shape();
  const int64_t axis = call.option<int64_t>(1).value_or(0);
  for (Tensor& piece : pieces) {
    if (piece.shape() != shape) {
      Fail(SW_INVALID_ARGUMENT, "shapes ", ToString(shape), " and ", ToString(piece.shape()),
           " differ");
    }
    piece = WithNewAxes(piece, {&axis, 1});
  }
  return Concatenate(call.graph, pieces, axis);
}

Tensor Concat(const OpCall& call) {
  const Dims axes = call.option<Dims>(1).value_or(Dims{0});
  if (axes.size() > 1) Fail(SW_WRONG_TYPE, "takes one axis, not ", ToString(axes));
  return axes.empty() ? ConcatenateFlat(call.graph, PiecesOf(call))
                      : Concatenate(call.graph, PiecesOf(call), axes[0]);
}

Tensor Tile(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  Dims counts = call.get<Dims>(1);
  if (std::ranges::any_of(counts, [](int64_t count) { return count < 0; })) {
    Fail(SW_INVALID_ARGUMENT, "repetitions ", ToString(counts), " cannot be negative");
  }
  const size_t rank = std::max(counts.size(), x.layout.rank());
  counts.insert(counts.begin(), rank - counts.size(), 1);
  Dims shape = x.shape();
  shape.insert(shape.begin(), rank - shape.size(), 1);
  const Layout source = Broadcast(x.layout, shape);

  // Each axis becomes two: which repetition, and where in it. Those of extent 1 are left out.
  Layout split{.offset = source.offset};
  const auto add_axis = [&](int64_t extent, int64_t stride) {
    if (extent == 1) return;
    split.shape.push_back(extent);
    split.strides.push_back(stride);
  };
  for (size_t axis = 0; axis < rank; ++axis) {
    add_axis(counts[axis], 0);
    add_axis(shape[axis], source.strides[axis]);
    CheckShape(Dims{counts[axis], shape[axis]}, 1);
    shape[axis] *= counts[axis];
  }
  const Layout layout = NewLayout(shape);
  if (layout.count() == 0) return call.graph.Temporary(x.dtype, layout);
  return call.graph.Copy(x.WithLayout(split), NewLayout(split.shape)).WithLayout(layout);
}

void AddViewOps(std::vector<Op>& ops) {
  ops.push_back(AffineViewOp());
  ops.push_back(Moving({"expand_dims",
                        "A view of x with new axes of extent 1, at these places in the result.",
                        {kArrayParameter, {"axis", SW_PARAMETER_INTEGERS}},
                        ExpandDims}));
  ops.push_back(
      Moving({"squeeze",
              "A view of x without the named axes of extent 1, or else without all of them.",
              {kArrayParameter, kAxesParameter},
              Squeeze}));
  ops.push_back(Moving(
      {"flip", "A view of x reversed along the axes.", {kArrayParameter, kAxesParameter}, Flip}));
  ops.push_back(Moving(
      {"moveaxis",
       "A view of x with some axes in new places. The others keep their order.",
       {kArrayParameter, {"source", SW_PARAMETER_INTEGERS}, {"destination", SW_PARAMETER_INTEGERS}},
       MoveAxes}));
  ops.push_back(Moving({"matrix_transpose",
                        "A view of x with its last two axes swapped.",
                        {kArrayParameter},
                        MatrixTranspose}));
  ops.push_back(Moving({.name = "broadcast_arrays",
                        .summary = "Views of the arrays, repeated to fill one shape.",
                        .parameters = {{"arrays", SW_PARAMETER_ARRAYS, nullptr, true}},
                        .build = BroadcastArrays,
                        .has_any_number_of_results = true}));
  ops.push_back(Moving({.name = "unstack",
                        .summary = "A view of x for each index along an axis.",
                        .parameters = {kArrayParameter, {"axis", SW_PARAMETER_INTEGER, "0"}},
                        .build = Unstack,
                        .has_any_number_of_results = true}));
}

}  // namespace

Tensor Concatenate(Graph& graph, const Tensors& pieces, int64_t axis) {
  Dims shape = pieces[0].shape();
  const int along = NormalizeAxis(axis, shape.size());
  const Dims layer = ReducedShape(shape, uint32_t{1} << along);
  shape[along] = 0;
  for (const Tensor& piece : pieces) {
    if (ReducedShape(piece.shape(), uint32_t{1} << along) != layer) {
      Fail(SW_INVALID_ARGUMENT, "shapes ", ToString(pieces[0].shape()), " and ",
           ToString(piece.shape()), " differ other than along axis ", along);
    }
    shape[along] = JoinedExtent(shape[along], piece.shape()[along]);
  }
  const DType dtype = CommonType(graph, pieces);
  const Layout layout = JoinedLayout(pieces, shape);
  if (graph.CanJoin(dtype, shape, pieces.size())) {
    std::vector<Piece> placed;
    Dims start(shape.size());
    for (const Tensor& piece : pieces) {
      if (piece.layout.count() > 0) placed.push_back({piece, start});
      start[along] += piece.shape()[along];
    }
    return graph.Join(dtype, layout, placed);
  }
  Tensor result = graph.Temporary(dtype, layout);
  int64_t stop = 0;
  AssignPieces(graph, result, pieces, [&](const Tensor& piece) {
    const int64_t start = std::exchange(stop, stop + piece.shape()[along]);
    return Sliced(result, along, start, stop);
  });
  return result;
}

void AddManipulationOps(std::vector<Op>& ops) {
  AddViewOps(ops);
  AddEdgeOps(ops);
  constexpr Parameter kArrays = {"arrays", SW_PARAMETER_ARRAYS};
  ops.push_back(Moving(
      {"concat",
       "The arrays joined along an axis, or flattened and joined if the axis is None (in C, an "
       "empty list).",
       {kArrays, {"axis", SW_PARAMETER_INTEGERS, "0"}},
       Concat}));
  ops.push_back(Moving({"stack",
                        "Arrays of one shape joined along a new axis.",
                        {kArrays, {"axis", SW_PARAMETER_INTEGER, "0"}},
                        Stack}));
  ops.push_back(Moving({"tile",
                        "x repeated as a whole, so many times along each axis.",
                        {kArrayParameter, {"repetitions", SW_PARAMETER_INTEGERS}},
                        Tile}));
}

}  // namespace sw
