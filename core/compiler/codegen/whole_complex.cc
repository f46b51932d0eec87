#include "core/compiler/codegen/whole_complex.h"

#include <algorithm>

namespace sw {
namespace {

bool IsOddStride(int64_t stride) { return stride % 2 != 0; }

// The axis along which a load takes real and imaginary parts in turn, if it takes whole pairs.
std::optional<size_t> AxisOfParts(const LoopNest& map, const Access& load) {
  const auto axis = static_cast<size_t>(std::ranges::find(load.strides, 1) - load.strides.begin());
  return axis < map.extents.size() && map.extents[axis] % 2 == 0 ? std::optional(axis)
                                                                 : std::nullopt;
}

// Each iteration does the work of two neighbours along the axis.
LoopNest UnrolledByTwo(const LoopNest& map, size_t axis) {
  LoopNest unrolled = map;
  LoopNest second = map;
  for (Access* access : second.Accesses()) access->offset += access->strides[axis];
  std::vector<int> numbers;
  for (Term& term : second.terms) {
    Renumber(term, numbers);
    numbers.push_back(unrolled.Share(std::move(term)));
  }
  for (Store& store : second.stores) Renumber(unrolled.stores.emplace_back(store), numbers);
  for (Access* access : unrolled.Accesses()) access->strides[axis] *= 2;
  unrolled.extents[axis] /= 2;
  unrolled.cost *= 2;
  return unrolled;
}

int AddPartOfWhole(LoopNest& nest, Access load, DType dtype) {
  const bool is_real = load.offset % 2 == 0;
  const ElementFunction real = [](E z) { return z[0].real(); };
  const ElementFunction imaginary = [](E z) { return z[0].imaginary(); };
  load.dtype = dtype;
  load.offset /= 2;
  for (int64_t& stride : load.strides) stride /= 2;
  const int whole = nest.Share({Term::Kind::kLoad, dtype, load});
  return nest.Add({.kind = Term::Kind::kApply,
                   .dtype = PartOf(dtype),
                   .function = is_real ? real : imaginary,
                   .inputs = {whole, -1, -1},
                   .op = is_real ? "real" : "imag"});
}

}  // namespace

LoopNest WithWholeComplexLoads(const LoopNest& map, const Access& numbers, bool may_unroll) {
  const auto loads_part = [&](const Term& term) {
    return term.kind == Term::Kind::kLoad && term.access.storage == numbers.storage &&
           IsComplex(numbers.dtype) && term.dtype == PartOf(numbers.dtype);
  };
  const auto first = std::ranges::find_if(map.terms, loads_part);
  if (first == map.terms.end()) return map;
  const std::optional<size_t> axis = may_unroll ? AxisOfParts(map, first->access) : std::nullopt;
  LoopNest nest = axis ? UnrolledByTwo(map, *axis) : map;
  std::vector<int> new_numbers;
  for (Term& term : std::exchange(nest.terms, {})) {
    Renumber(term, new_numbers);
    const bool fits = loads_part(term) && std::ranges::none_of(term.access.strides, IsOddStride);
    new_numbers.push_back(fits ? AddPartOfWhole(nest, term.access, numbers.dtype)
                               : nest.Add(std::move(term)));
  }
  for (Store& store : nest.stores) Renumber(store, new_numbers);
  return nest;
}

}  // namespace sw
