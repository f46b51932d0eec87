#include "core/compiler/graph/graph.h"

#include <algorithm>

#include "core/compiler/graph/references.h"
#include "core/device/traits.h"
#include "core/memory/view.h"

namespace sw {
namespace {

// Chooses a result's layout. It takes the memory order of the inputs that are not broadcast, if
// they agree, so that the kernel walks every array in memory order. Otherwise it is row-major.
Layout LayoutLike(const Dims& shape, std::span<const Input> inputs) {
  std::optional<Dims> order;
  for (const Input& input : inputs) {
    const auto* tensor = std::get_if<Tensor>(&input.source);
    if (tensor == nullptr || RepeatsElements(tensor->layout)) continue;
    Dims own = MemoryOrder(tensor->layout);
    if (order && *order != own) return Layout::RowMajor(shape);
    order = std::move(own);
  }
  return order ? Layout::Dense(shape, *order) : Layout::RowMajor(shape);
}

void BroadcastInputs(Node& node) {
  for (Input& input : node.inputs) {
    auto* tensor = std::get_if<Tensor>(&input.source);
    if (tensor != nullptr && tensor->shape() != node.shape) {
      tensor->layout = Broadcast(tensor->layout, node.shape);
    }
  }
}

// Views the same memory as a narrower dtype. Each element of the view is the first part of the
// original element.
Tensor InParts(Tensor tensor, DType part) {
  const int parts = Bits(tensor.dtype) / Bits(part);
  tensor.dtype = part;
  if (tensor.layout.count() == 0) return tensor;
  for (size_t axis = 0; axis < tensor.layout.rank(); ++axis) {
    // The stride of an axis with one element may be anything, so scaling it could overflow.
    if (tensor.shape()[axis] > 1) tensor.layout.strides[axis] *= parts;
  }
  tensor.layout.offset *= parts;
  return tensor;
}

// Views an array as uint32 words along a new last axis, so that a device can copy a dtype that it
// cannot compute with.
Tensor AsWords(const Tensor& tensor) {
  Tensor words = InParts(tensor, DType::kUint32);
  words.layout.shape.push_back(Bits(tensor.dtype) / 32);
  words.layout.strides.push_back(1);
  return words;
}

}  // namespace

Tensor Graph::AddExternal(const View& view) {
  Tensor tensor{static_cast<int>(storages_.size()), view.dtype(), view.layout(), view.read_only()};
  if (view.is_placeholder()) {
    storages_.push_back({.is_external = true});
    return tensor;
  }
  const auto lead = static_cast<int64_t>(view.byte_offset() - view.span_offset());
  tensor.layout.offset = lead / ItemSize(view.dtype());
  storages_.push_back({.bytes = view.span_length(),
                       .is_external = true,
                       .is_aligned = view.is_aligned(),
                       .is_vector_aligned = view.is_vector_aligned()});
  return tensor;
}

void Graph::AddAliases(std::span<const Alias> aliases, std::span<Tensor> externals) {
  int set = -1;
  int set_end = 0;
  for (int i = 0; i < std::ssize(aliases); ++i) {
    const Alias& alias = aliases[i];
    if (alias.repeats >= 0) {
      externals[alias.array].storage = alias.repeats;
      continue;
    }
    if (i >= set_end) set = alias.array;
    set_end = std::max(set_end, alias.run_end);
    alias_runs_.resize(externals.size());
    alias_runs_[alias.array] = {i, alias.run_end, set};
  }
}

Tensor Graph::Temporary(DType dtype, Layout dense_layout) {
  CheckShape(dense_layout.shape, ItemSize(dtype));
  storages_.push_back({.bytes = static_cast<uint64_t>(dense_layout.count() * ItemSize(dtype)),
                       .is_vector_aligned = true});
  return {static_cast<int>(storages_.size()) - 1, dtype, std::move(dense_layout)};
}

Tensor Graph::Map(DType dtype, std::span<const Input> inputs, ElementFunction function, int cost) {
  return AddElementwise(
      {.inputs = {inputs.begin(), inputs.end()}, .function = function, .cost = cost}, dtype);
}

Tensor Graph::AddElementwise(Node node, DType dtype) {
  for (const Input& input : node.inputs) {
    if (const auto* tensor = std::get_if<Tensor>(&input.source)) {
      node.shape = BroadcastShapes(node.shape, tensor->shape());
    }
  }
  BroadcastInputs(node);
  node.target = Temporary(dtype, LayoutLike(node.shape, node.inputs));
  return nodes_.emplace_back(std::move(node)).target;
}

Tensor Graph::Copy(const Tensor& source, Layout dense_layout) {
  Tensor target = Temporary(source.dtype, std::move(dense_layout));
  AddCopy(target, source);
  return target;
}

Tensor Graph::Reduce(DType dtype, const Input& input, uint32_t axes, Reduction reduction) {
  const Layout& source = std::get<Tensor>(input.source).layout;
  Dims shape = source.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (((axes >> axis) & 1) != 0) shape[axis] = 1;
  }
  Tensor result =
      Temporary(dtype, RepeatsElements(source) ? Layout::RowMajor(shape)
                                               : Layout::Dense(shape, MemoryOrder(source)));
  nodes_.push_back({.shape = source.shape,
                    .inputs = {input},
                    .target = result.WithLayout(Broadcast(result.layout, source.shape)),
                    .cost = 1,
                    .reduction = reduction,
                    .reduced_axes = axes});
  return result;
}

ir::Value MultiplyFactors(E factors) { return factors[0] * factors[1]; }

std::array<int64_t, 2> SidesOf(const Layout& a, const Layout& b, uint32_t reduced_axes) {
  std::array<int64_t, 2> sides = {1, 1};
  for (size_t axis = 0; axis < a.rank(); ++axis) {
    if (((reduced_axes >> axis) & 1) != 0) continue;
    if (b.strides[axis] == 0) {
      sides[0] *= a.shape[axis];
    } else if (a.strides[axis] == 0) {
      sides[1] *= a.shape[axis];
    }
  }
  return sides;
}

Tensor Graph::Product(DType dtype, const Input& a, const Input& b, uint32_t axes,
                      Layout dense_layout) {
  const Dims& shape = std::get<Tensor>(a.source).shape();
  Tensor result = Temporary(dtype, std::move(dense_layout));
  nodes_.push_back({.shape = shape,
                    .inputs = {a, b},
                    .target = result.WithLayout(Broadcast(result.layout, shape)),
                    .function = MultiplyFactors,
                    .cost = IsComplex(a.as) ? 7 : 2,
                    .reduction = {{ir::Op::kAdd}},
                    .reduced_axes = axes});
  return result;
}

void CheckWritable(const Tensor& target) {
  if (MayOverlapItself(target.layout)) {
    Fail(SW_INVALID_ARGUMENT, "cannot write to a view that overlaps itself: shape ",
         ToString(target.shape()), " with strides ", ToString(target.layout.strides));
  }
  if (target.read_only) Fail(SW_READ_ONLY, "cannot write to a read-only array");
}

void Graph::Assign(const Tensor& target, const Tensor& source) {
  CheckWritable(target);
  if (source.storage == target.storage && source.dtype == target.dtype &&
      source.layout == target.layout) {
    return;
  }
  storages_[target.storage].is_reassigned = true;
  AddCopy(target, source);
}

void Graph::AddCopy(const Tensor& target, const Tensor& source) {
  Tensor from = source.WithLayout(Broadcast(source.layout, target.shape()));
  Tensor to = target;
  if (target.layout.count() == 0) return;
  if (IsComplex(target.dtype) && from.dtype == to.dtype && !device_.Supports(PartOf(to.dtype))) {
    from = AsWords(from);
    to = AsWords(to);
  }
  nodes_.push_back({.shape = to.shape(), .inputs = {{from, to.dtype}}, .target = to});
}

Tensor Graph::Iota(int64_t count) {
  Tensor target = Temporary(device_.DefaultInteger(), Layout::RowMajor({&count, 1}));
  nodes_.push_back({.kind = Node::Kind::kIota, .shape = {count}, .target = target});
  return target;
}

Tensor Graph::Gather(const Tensor& source, const Tensor& offsets) {
  return AddElementwise({.kind = Node::Kind::kGather,
                         .inputs = {{offsets, offsets.dtype}, {source, source.dtype}},
                         .cost = 8},
                        source.dtype);
}

void Graph::Scatter(const Tensor& target, const Tensor& offsets, const Input& values,
                    const Operand& condition) {
  Node node{.kind = Node::Kind::kScatter,
            .shape = target.shape(),
            .inputs = {values, {offsets, offsets.dtype}, {condition, DType::kBool}},
            .target = target,
            .cost = 8};
  for (Input& input : node.inputs) {
    auto* tensor = std::get_if<Tensor>(&input.source);
    if (tensor != nullptr && Overlap(target.storage, tensor->storage)) {
      *tensor = Copy(*tensor, DenseLike(tensor->layout));
    }
  }
  BroadcastInputs(node);
  storages_[target.storage].is_reassigned = true;
  nodes_.push_back(std::move(node));
}

Tensor Graph::Join(DType dtype, Layout dense_layout, std::span<const Piece> pieces) {
  Node node{.kind = Node::Kind::kJoin, .shape = dense_layout.shape, .cost = 1};
  node.target = Temporary(dtype, std::move(dense_layout));
  std::vector<Dims> starts;
  starts.reserve(pieces.size());
  for (const Piece& piece : pieces) {
    // Fusion extends a piece's layout beyond its extents, where a stray stride could overflow.
    Tensor source = piece.source;
    for (size_t axis = 0; axis < source.layout.rank(); ++axis) {
      if (source.shape()[axis] == 1) source.layout.strides[axis] = 0;
    }
    node.inputs.push_back({std::move(source), dtype});
    starts.push_back(piece.start);
  }
  node.starts = std::make_shared<const std::vector<Dims>>(std::move(starts));
  return nodes_.emplace_back(std::move(node)).target;
}

// A kernel selects among the pieces' elements, and computes addresses far outside the pieces.
bool Graph::CanJoin(DType dtype, const Dims& shape, size_t piece_count) const {
  constexpr size_t kMostPieces = 9;  // as many as a matrix has once it is padded all round
  constexpr int64_t kLongestAxis = int64_t{1} << 30;
  return piece_count <= kMostPieces && device_.Supports(PartOf(dtype)) &&
         std::ranges::all_of(shape, [](int64_t n) { return n > 0 && n <= kLongestAxis; });
}

void Graph::Add(Routine routine) {
  for (const Tensor& target : routine.writes) storages_[target.storage].is_reassigned = true;
  const auto shared = std::make_shared<const Routine>(std::move(routine));
  AddOpaque({.kind = Node::Kind::kRoutine, .routine = shared}, shared->reads);
}

void Graph::Add(Check check) {
  const auto shared = std::make_shared<const Check>(std::move(check));
  AddOpaque({.kind = Node::Kind::kCheck, .check = shared}, {&shared->report, 1});
}

void Graph::AddOpaque(Node node, std::span<const Tensor> reads) {
  for (const Tensor& tensor : reads) node.inputs.push_back({tensor, tensor.dtype});
  nodes_.push_back(std::move(node));
}

Scalar Graph::Fold(const ScalarStep& step) {
  scalar_steps_.push_back(step);
  const RuntimeFloat real{float_count_++};
  if (step.on_complex == nullptr) return real;
  return RuntimeComplex{real, {float_count_++}};
}

void Graph::NameNodes(size_t first, const char* op) {
  for (Node& node : std::span(nodes_).subspan(first)) {
    if (*node.op == '\0') node.op = op;
  }
}

bool Graph::Overlap(int a, int b) const {
  if (a == b) return true;
  if (storages_[a].is_reference || storages_[b].is_reference) {
    return !reference_aliases_ || reference_aliases_->Overlap(a, b);
  }
  return IsAliased(a) && IsAliased(b) && alias_runs_[a].begin < alias_runs_[b].end &&
         alias_runs_[b].begin < alias_runs_[a].end;
}

bool Graph::IsAliased(int storage) const {
  return storage < std::ssize(alias_runs_) && alias_runs_[storage].alias_set >= 0;
}

int Graph::AliasSetOf(int storage) const {
  if (reference_aliases_) return reference_aliases_->SetOf(storage);
  return IsAliased(storage) ? alias_runs_[storage].alias_set : storage;
}

bool MayOverlap(const Graph& graph, const Tensor& a, const Tensor& b) {
  if (a.layout.count() == 0 || b.layout.count() == 0) return false;
  if (a.storage != b.storage) return graph.Overlap(a.storage, b.storage);
  const auto bytes = [](const Tensor& tensor) {
    const Reach reach = ReachOf(tensor.shape(), tensor.layout.strides);
    return std::pair((tensor.layout.offset + reach.lowest) * ItemSize(tensor.dtype),
                     (tensor.layout.offset + reach.highest + 1) * ItemSize(tensor.dtype));
  };
  return bytes(a).first < bytes(b).second && bytes(b).first < bytes(a).second;
}

Tensor PartView(Tensor z, int part) {
  const DType dtype = PartOf(z.dtype);
  Tensor parts = InParts(std::move(z), dtype);
  if (parts.layout.count() > 0) parts.layout.offset += part;
  return parts;
}

}  // namespace sw
