#include "core/compiler/schedule/unroll.h"

#include <utility>

namespace sw {
namespace {

LoopNest EmptyCopy(const LoopNest& nest, size_t axis) {
  LoopNest copy = nest;
  copy.terms.clear();
  copy.stores.clear();
  copy.extents[axis] = 1;
  copy.cost *= static_cast<int>(nest.extents[axis]);
  return copy;
}

void Pin(Access& access, size_t axis, int64_t index) {
  access.offset += index * std::exchange(access.strides[axis], 0);
}

// Adds the terms as they are at one index of the axis, and appends their numbers.
void AddTerms(LoopNest& nest, std::span<const Term> terms, size_t axis, int64_t index,
              std::vector<int>& numbers) {
  for (Term term : terms) {
    Renumber(term, numbers);
    if (term.has_access()) Pin(term.access, axis, index);
    numbers.push_back(nest.Share(std::move(term)));
  }
}

void AddStores(LoopNest& nest, std::span<const Store> stores, size_t axis, int64_t index,
               std::span<const int> numbers) {
  for (Store store : stores) {
    Renumber(store, numbers);
    Pin(store.access, axis, index);
    nest.stores.push_back(std::move(store));
  }
}

}  // namespace

LoopNest UnrollIntoTuple(const LoopNest& nest, size_t axis) {
  LoopNest tuple = EmptyCopy(nest, axis);
  for (int64_t index = 0; index < nest.extents[axis]; ++index) {
    std::vector<int> numbers;
    AddTerms(tuple, nest.terms, axis, index, numbers);
    AddStores(tuple, nest.stores, axis, index, numbers);
  }
  return tuple;
}

LoopNest UnrollRunsIntoTuple(LoopNest nest, size_t axis, int64_t count) {
  nest.extents[axis] /= count;
  nest.extents.push_back(count);
  for (Access* access : nest.Accesses()) {
    const int64_t stride = access->strides[axis];
    access->strides[axis] *= count;
    access->strides.push_back(stride);
  }
  return UnrollIntoTuple(nest, nest.extents.size() - 1);
}

LoopNest UnrollIntoSum(const LoopNest& nest, size_t axis) {
  LoopNest unrolled = EmptyCopy(nest, axis);
  const int sum = nest.Reductions()[0];
  const int element = nest.terms[sum].inputs[0];
  std::vector<int> numbers;
  int total = -1;
  for (int64_t index = 0; index < nest.extents[axis]; ++index) {
    numbers.clear();
    AddTerms(unrolled, std::span(nest.terms).first(sum), axis, index, numbers);
    total = total < 0 ? numbers[element]
                      : unrolled.Add({.kind = Term::Kind::kApply,
                                      .dtype = nest.terms[element].dtype,
                                      .function = [](E x) { return x[0] + x[1]; },
                                      .inputs = {total, numbers[element], -1},
                                      .op = "add"});
  }
  numbers[element] = total;
  AddTerms(unrolled, std::span(nest.terms).subspan(sum), axis, 0, numbers);
  AddStores(unrolled, nest.stores, axis, 0, numbers);
  return unrolled;
}

}  // namespace sw
