#include "core/compiler/codegen/offload/product.h"

#include <algorithm>
#include <set>

#include "core/compiler/codegen/offload/offer.h"
#include "core/compiler/codegen/product/product.h"
#include "stridewise/offload.h"

namespace sw {
namespace {

// The axes of a nest that make up a stack of matrices.
class MatrixAxes {
 public:
  MatrixAxes(const LoopNest& nest, const Dims& batch, const Dims& rows, const Dims& columns)
      : nest_(nest), batch_(batch), sides_{rows, columns} {}

  // Nothing unless BLAS could take them. Columns may be contiguous only if `may_transpose`.
  std::optional<Tensor> TryAsMatrices(const Access& access, const Graph& graph,
                                      bool may_transpose) const {
    Layout whole{.offset = access.offset};
    for (const int64_t axis : InOrder(false)) {
      whole.shape.push_back(nest_.extents[axis]);
      whole.strides.push_back(access.strides[axis]);
    }
    Dims shape(whole.shape.begin(), whole.shape.begin() + std::ssize(batch_));
    for (const Dims& side : sides_) shape.push_back(CountOf(nest_, side));
    const std::optional<Layout> layout = TryReshape(whole, shape);
    if (!layout) return std::nullopt;
    const auto has_lines_along = [&](size_t axis, size_t other) {
      return layout->strides[axis] == 1 && layout->strides[other] >= shape[axis];
    };
    const size_t rows = batch_.size();
    const Tensor x{access.storage, access.dtype, *layout};
    const bool fits =
        has_lines_along(rows + 1, rows) || (may_transpose && has_lines_along(rows, rows + 1));
    return fits && CanOffer(graph, x) ? std::optional(x) : std::nullopt;
  }

  Access NewTemporary(Graph& graph, DType dtype, bool is_column_major) const {
    Access access{.dtype = dtype, .strides = Dims(nest_.extents.size())};
    int64_t count = 1;
    const Dims order = InOrder(is_column_major);
    for (size_t i = order.size(); i-- > 0;) {
      access.strides[order[i]] = std::exchange(count, count * nest_.extents[order[i]]);
    }
    access.storage = graph.Temporary(dtype, Layout::RowMajor(Dims{count})).storage;
    return access;
  }

  // Whether the nest's first load that varies along both sides runs down the columns.
  bool IsColumnMajorIn(const LoopNest& map) const {
    for (const Term& term : map.terms) {
      if (!term.reads_memory()) continue;
      const int64_t down = std::abs(term.access.strides[sides_[0].back()]);
      const int64_t across = std::abs(term.access.strides[sides_[1].back()]);
      if (down != 0 && across != 0) return down < across;
    }
    return false;
  }

  // Makes a copy of the product a map over these axes alone, with only what its stores need.
  LoopNest AsMap(LoopNest map) const {
    map.kind = LoopNest::Kind::kMap;
    map.reduced_axes = 0;
    std::ranges::fill(map.extents, 1);
    for (const int64_t axis : InOrder(false)) map.extents[axis] = nest_.extents[axis];
    DropDeadTerms(map);
    map.ops.clear();
    for (const Term& term : map.terms) {
      const std::string_view op = term.op;
      if (term.kind == Term::Kind::kApply) map.NoteOps({&op, 1});
    }
    return map;
  }

 private:
  Dims InOrder(bool is_column_major) const {
    Dims order = batch_;
    for (const size_t side : {is_column_major ? 1 : 0, is_column_major ? 0 : 1}) {
      order.insert(order.end(), sides_[side].begin(), sides_[side].end());
    }
    return order;
  }

  const LoopNest& nest_;
  const Dims& batch_;
  const std::array<Dims, 2> sides_;
};

uint64_t BytesOfSources(const LoopNest& map, const Graph& graph) {
  std::set<int> storages;
  uint64_t bytes = 0;
  for (const Term& term : map.terms) {
    if (term.reads_memory() && storages.insert(term.access.storage).second) {
      bytes += graph.storages()[term.access.storage].bytes;
    }
  }
  return bytes;
}

class ProductOffer {
 public:
  ProductOffer(const LoopNest& nest, Graph& graph, double cost)
      : nest_(nest), graph_(graph), offer_(graph, SW_OFFLOAD_MATMUL, cost) {}

  // A factor that is far larger than its sources, as the windows of a convolution are, is never
  // stored.
  bool TryAddFactor(const MatrixAxes& axes, int factor) {
    const Term& term = nest_.terms[factor];
    if (term.kind == Term::Kind::kLoad && TryAdd(axes, term.access, SW_ACCESS_READ)) return true;
    LoopNest map = nest_;
    map.stores = {{.term = factor}};
    map = axes.AsMap(std::move(map));
    const double bytes = static_cast<double>(ElementCount(map.extents)) * ItemSize(term.dtype);
    if (bytes > 2 * static_cast<double>(BytesOfSources(map, graph_))) return false;
    map.stores[0].access = axes.NewTemporary(graph_, term.dtype, axes.IsColumnMajorIn(map));
    parts_.before.push_back(std::move(map));
    return TryAdd(axes, parts_.before.back().stores[0].access, SW_ACCESS_READ, true);
  }

  bool TryAddResult(const MatrixAxes& axes, int sum) {
    const DType dtype = nest_.terms[sum].dtype;
    const Store& store = nest_.stores[0];
    const bool is_bare = nest_.stores.size() == 1 && store.term == sum && store.offset_term < 0 &&
                         store.condition_term < 0 && store.access.dtype == dtype;
    if (is_bare && TryAdd(axes, store.access, SW_ACCESS_WRITE)) return true;
    const Access sums = axes.NewTemporary(graph_, dtype, false);
    LoopNest map = nest_;
    map.terms[sum] = {Term::Kind::kLoad, dtype, sums};
    parts_.after = axes.AsMap(std::move(map));
    return TryAdd(axes, sums, SW_ACCESS_WRITE, true);
  }

  std::optional<OffloadedProduct> Finish() && {
    if (!offer_.IsTaken()) return std::nullopt;
    parts_.dispatch = offer_.MakeDispatch();
    return std::move(parts_);
  }

 private:
  bool TryAdd(const MatrixAxes& axes, const Access& access, uint32_t use, bool is_extra = false) {
    const std::optional<Tensor> x = axes.TryAsMatrices(access, graph_, use == SW_ACCESS_READ);
    if (!x) return false;
    offer_.Add(*x, use);
    if (is_extra) offer_.NoteExtraPass(*x);
    return true;
  }

  const LoopNest& nest_;
  Graph& graph_;
  Offer offer_;
  OffloadedProduct parts_;
};

bool HasOfferedTypes(const LoopNest& nest, const ProductTerms& terms) {
  const DType dtype = nest.terms[terms.factors[0]].dtype;
  const DType result = nest.terms[terms.sum].dtype;
  return IsFloat(dtype) && nest.terms[terms.factors[1]].dtype == dtype &&
         (result == dtype || result == terms.summed_as);
}

}  // namespace

std::optional<OffloadedProduct> TryOffloadProduct(const LoopNest& nest, const ProductAxes& axes,
                                                  Graph& graph) {
  if (!MayOffload(graph.device()) || !nest.inner_loops.empty()) return std::nullopt;
  const ProductTerms terms = TermsOfProduct(nest);
  const auto& [rows, columns] = axes.lines;
  const int64_t m = CountOf(nest, rows);
  const int64_t n = CountOf(nest, columns);
  const int64_t k = CountOf(nest, axes.depth);
  if (!HasOfferedTypes(nest, terms) || std::min({m, n, k}) == 1) return std::nullopt;
  ProductOffer offer(nest, graph,
                     CostOfProduct(CountOf(nest, axes.batch), m, n, k, terms.summed_as));
  const bool can_offer =
      offer.TryAddFactor({nest, axes.batch, rows, axes.depth}, terms.factors[0]) &&
      offer.TryAddFactor({nest, axes.batch, axes.depth, columns}, terms.factors[1]) &&
      offer.TryAddResult({nest, axes.batch, rows, columns}, terms.sum);
  return can_offer ? std::move(offer).Finish() : std::nullopt;
}

}  // namespace sw
