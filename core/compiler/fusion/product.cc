#include "core/compiler/fusion/product.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace sw {
namespace {

constexpr int64_t kFarthest = std::numeric_limits<int64_t>::max();

// The strides of the factor's load that reaches the most elements.
Dims MainStrides(const LoopNest& nest, int factor) {
  const std::vector<bool> is_behind = nest.TermsBehind({&factor, 1});
  Dims strides(nest.extents.size());
  int64_t most = 0;
  for (size_t t = 0; t < nest.terms.size(); ++t) {
    const Term& term = nest.terms[t];
    if (!is_behind[t] || !term.reads_memory()) continue;
    int64_t count = 1;
    for (size_t axis = 0; axis < strides.size(); ++axis) {
      if (term.access.strides[axis] != 0) count *= nest.extents[axis];
    }
    if (count > most) std::tie(most, strides) = std::pair(count, term.access.strides);
  }
  return strides;
}

int64_t Distance(const Dims& strides, int64_t axis) {
  return strides[axis] == 0 ? kFarthest : std::abs(strides[axis]);
}

// Into memory order, with the axes along which nothing moves first.
void SortAxes(Dims& axes, const Dims& strides) {
  std::ranges::sort(axes, {},
                    [&](int64_t axis) { return std::pair(-Distance(strides, axis), axis); });
}

int64_t LeastDistance(const Dims& strides, const Dims& axes) {
  int64_t least = kFarthest;
  for (const int64_t axis : axes) least = std::min(least, Distance(strides, axis));
  return least;
}

// Keeps the terms that the stores and `term` need.
MatrixNest Extract(LoopNest nest, int term, const std::array<Dims, 3>& groups) {
  nest.kind = LoopNest::Kind::kMap;
  nest.reduced_axes = 0;
  nest.stores.push_back({.term = term});
  DropDeadTerms(nest);
  term = nest.stores.back().term;
  nest.stores.pop_back();
  const std::vector<Dims> axes = Regroup(nest, groups);
  return {std::move(nest), term, axes[0], {axes[1], axes[2]}};
}

Term Placeholder(DType dtype) {
  return {.kind = Term::Kind::kScalar, .dtype = dtype, .scalar = 0.0};
}

Access AccessTo(const Tensor& x) { return {x.storage, x.dtype, x.layout.offset, x.layout.strides}; }

std::array<Dims, 3> GroupsOf(const Tensor& x, size_t row_axes) {
  std::array<Dims, 3> groups;
  const size_t last = x.layout.rank() - 1;
  for (size_t axis = 0; axis <= last; ++axis) {
    groups[axis == last              ? 2
           : axis + row_axes >= last ? 1
                                     : 0]
        .push_back(static_cast<int64_t>(axis));
  }
  return groups;
}

bool HaveSameBits(DType a, DType b) {
  return a == b || (IsInteger(a) && IsInteger(b) && Bits(a) == Bits(b));
}

}  // namespace

bool SumsProducts(const LoopNest& nest) {
  const std::vector<int> reductions = nest.Reductions();
  return reductions.size() == 1 &&
         nest.terms[nest.terms[reductions[0]].inputs[0]].function == MultiplyFactors;
}

ProductTerms TermsOfProduct(const LoopNest& nest) {
  const int sum = nest.Reductions().at(0);
  const Term& times = nest.terms[nest.terms[sum].inputs[0]];
  return {sum, {times.inputs[0], times.inputs[1]}, times.dtype};
}

ProductAxes AxesOfProduct(const LoopNest& nest) {
  const std::array<int, 2> factors = TermsOfProduct(nest).factors;
  const std::vector<uint64_t> varying = nest.VaryingAxes();
  ProductAxes axes;
  for (int64_t axis = 0; axis < std::ssize(nest.extents); ++axis) {
    if (nest.extents[axis] == 1) continue;
    const auto varies = [&](int side) { return ((varying[factors[side]] >> axis) & 1) != 0; };
    Dims& role = nest.IsReduced(axis)     ? axes.depth
                 : varies(0) && varies(1) ? axes.batch
                                          : axes.lines[varies(1) ? 1 : 0];
    role.push_back(axis);
  }
  return axes;
}

int64_t CountOf(const LoopNest& nest, DimSpan axes) {
  int64_t count = 1;
  for (const int64_t axis : axes) count *= nest.extents[axis];
  return count;
}

ProductAxes ArrangeProduct(LoopNest& nest) {
  ProductAxes axes = AxesOfProduct(nest);
  ProductTerms terms = TermsOfProduct(nest);
  const Dims& stored = nest.stores[0].access.strides;
  const bool is_transposed =
      LeastDistance(stored, axes.lines[0]) < LeastDistance(stored, axes.lines[1]);
  if (!axes.lines[0].empty() && is_transposed) {
    std::array<int, 3>& inputs = nest.terms[nest.terms[terms.sum].inputs[0]].inputs;
    std::swap(inputs[0], inputs[1]);
    std::swap(terms.factors[0], terms.factors[1]);
    std::swap(axes.lines[0], axes.lines[1]);
  }
  const std::array strides = {MainStrides(nest, terms.factors[0]),
                              MainStrides(nest, terms.factors[1])};
  SortAxes(axes.batch, stored);
  SortAxes(axes.lines[0], strides[0]);
  SortAxes(axes.lines[1], strides[1]);
  const bool is_tall = CountOf(nest, axes.lines[0]) > CountOf(nest, axes.lines[1]);
  SortAxes(axes.depth, strides[is_tall ? 0 : 1]);
  const std::vector<Dims> roles =
      Regroup(nest, std::array{axes.batch, axes.lines[0], axes.lines[1], axes.depth});
  return {roles[0], {roles[1], roles[2]}, roles[3]};
}

std::optional<Access> MatrixNest::AsPlainAccess(DType dtype,
                                                std::span<const Storage> storages) const {
  if (axes[0].size() > 1 || axes[1].size() > 1 || nest.stores.size() > 1) return std::nullopt;
  const auto only_relabels = [&](const Term& other) {
    return other.kind == Term::Kind::kCast && HaveSameBits(other.dtype, dtype);
  };
  const Term& first = nest.terms[0];
  const bool is_load = nest.stores.empty();
  if (!std::ranges::all_of(std::span(nest.terms).subspan(1), only_relabels) ||
      (is_load ? first.kind != Term::Kind::kLoad : term != 0)) {
    return std::nullopt;
  }
  const Access& access = is_load ? first.access : nest.stores[0].access;
  const bool is_plain = HaveSameBits(first.dtype, dtype) && storages[access.storage].is_aligned;
  return is_plain ? std::optional(access) : std::nullopt;
}

MatrixNest FactorOf(const LoopNest& product, const ProductAxes& axes, size_t side) {
  LoopNest nest = product;
  nest.stores.clear();
  return Extract(std::move(nest), TermsOfProduct(product).factors[side],
                 {axes.batch, axes.lines[side], axes.depth});
}

MatrixNest EpilogueOf(const LoopNest& product, const ProductAxes& axes, int64_t chunks) {
  LoopNest nest = product;
  const int sum = TermsOfProduct(product).sum;
  nest.terms[sum] = Placeholder(nest.terms[sum].dtype);
  Dims batch = axes.batch;
  if (chunks > 1) {
    batch.insert(batch.begin(), std::ssize(nest.extents));
    nest.extents.push_back(chunks);
  }
  return Extract(std::move(nest), sum, {batch, axes.lines[0], axes.lines[1]});
}

MatrixNest MatricesIn(const Tensor& x, size_t row_axes, DType dtype, ElementFunction function) {
  LoopNest nest{.extents = x.shape()};
  int term = nest.AddLoad(AccessTo(x));
  if (function != nullptr || x.dtype != dtype) {
    term = nest.Add({.kind = function != nullptr ? Term::Kind::kApply : Term::Kind::kCast,
                     .dtype = dtype,
                     .function = function,
                     .inputs = {term, -1, -1}});
  }
  return Extract(std::move(nest), term, GroupsOf(x, row_axes));
}

MatrixNest MatricesInto(const Tensor& x, size_t row_axes) {
  LoopNest nest{.extents = x.shape()};
  nest.stores.push_back({AccessTo(x), nest.Add(Placeholder(x.dtype))});
  return Extract(std::move(nest), 0, GroupsOf(x, row_axes));
}

}  // namespace sw
