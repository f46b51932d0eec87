// Arithmetic on sizes and indexes, and the integer type that holds those of a kernel.
#pragma once

#include <span>
#include <type_traits>
#include <utility>

#include "core/compiler/graph/graph.h"

namespace sw {

// How many different indexes a kernel may need to reach a storage's elements.
int64_t IndexCount(const Storage& storage, DType dtype);
// int32 where that holds the number with room for a last, partial tile; else int64.
DType IndexTypeFor(int64_t largest);
// For a kernel that accesses these tensors, and counts up to `largest` besides.
DType IndexTypeFor(std::span<const Storage> storages, std::span<const Tensor> tensors,
                   int64_t largest);

// For a >= 0 and b > 0.
constexpr int64_t CeilDivide(int64_t a, int64_t b) { return (a / b) + (a % b != 0 ? 1 : 0); }

// Returns number % base and divides `number` by `base`. Repeated calls turn a linear index, such as
// a workgroup's number, into coordinates. It works on host integers and on IR values.
template <typename Integer>
Integer TakeDigit(Integer& number, std::type_identity_t<Integer> base) {
  const Integer rest = number / base;
  return std::exchange(number, rest) - (rest * base);
}

}  // namespace sw
