// Real elements as unsigned keys of the same order, which is all that sorts and selections compare.
#pragma once

#include "core/algorithms/sort/rows.h"

namespace sw {

DType KeyType(DType dtype);
Ties TiesOf(DType dtype);

// Maps elements one to one onto keys.
Tensor ToKeys(Graph& graph, const Tensor& x);
// The inverse of ToKeys. The result has the given dense layout.
Tensor FromKeys(Graph& graph, const Tensor& keys, DType dtype, const Layout& layout);
// Keys that are equal wherever the elements sort as equal.
Tensor ToRanks(Graph& graph, const Tensor& x);

}  // namespace sw
