// The scalar loops of primitives.h.

#include <cmath>
#include <cstring>
#include <type_traits>

#include "core/compiler/targets/host/primitives.h"
#include "core/compiler/targets/host/scalar_math.h"

namespace sw::host {
namespace {

using ir::Op;

template <typename T>
T Input(const Call& call, int operand, size_t lane) {
  return Read<T>(call.in[operand] + (lane * call.step[operand]));
}

template <typename T>
T Power(T a, T b) {
  if constexpr (std::is_signed_v<T>) {
    if (b < 0 && a != 1 && a != -1) return 0;
  }
  uint64_t result = 1;
  uint64_t square = Wide(a);
  for (uint64_t rest = Wide(b); rest != 0; rest >>= 1) {
    if ((rest & 1) != 0) result *= square;
    square *= square;
  }
  return static_cast<T>(result);
}

template <typename T>
T ShiftLeft(T a, T b) {
  return static_cast<T>(Wide(a) << (Wide(b) % (sizeof(T) * 8)));
}

template <typename T>
T ShiftRight(T a, T b) {
  return static_cast<T>(a >> (Wide(b) % (sizeof(T) * 8)));
}

// The loops copy their Call, because the compiler must assume that a store changes the original.

template <typename T, T (*kFunction)(T, T)>
void BinaryLoop(const Call& original) {
  const Call call = original;
  for (size_t i = 0; i < call.count; ++i) {
    Write(call.out, i, kFunction(Input<T>(call, 0, i), Input<T>(call, 1, i)));
  }
}

template <typename T>
void ConvertToFloat32(const Call& original) {
  const Call call = original;
  for (size_t i = 0; i < call.count; ++i) {
    Write(call.out, i, static_cast<float>(Input<T>(call, 0, i)));
  }
}

template <typename T>
void StridedLoad(const Call& original) {
  const Call call = original;
  const auto stride = Read<int64_t>(call.in[1]);
  const auto count = static_cast<int64_t>(call.count);
  if (stride == 1) {
    std::memcpy(call.out, call.in[0], call.count * sizeof(T));
  } else {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) Write(call.out, i, Read<T>(call.in[0], i * stride));
  }
}

template <typename T>
void StridedStore(const Call& original) {
  const Call call = original;
  const auto stride = Read<int64_t>(call.in[1]);
  if (stride == 1 && call.step[0] != 0) {
    std::memmove(call.out, call.in[0], call.count * sizeof(T));
    return;
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < call.count; ++i) {
    Write(call.out, static_cast<int64_t>(i) * stride, Input<T>(call, 0, i));
  }
}

}  // namespace

Primitive FindScalarLoop(Op op, DType type) {
  return VisitType(type, [&]<typename T>(T) -> Primitive {
    if (op == Op::kRem) return {&BinaryLoop<T, Remainder<T>>};
    if constexpr (std::is_integral_v<T>) {
      if (op == Op::kPow) return {&BinaryLoop<T, Power<T>>};
      if (op == Op::kDiv) return {&BinaryLoop<T, Divide<T>>};
    }
    if constexpr (sizeof(T) < 4) {
      if (op == Op::kShiftLeft) return {&BinaryLoop<T, ShiftLeft<T>>};
      if (op == Op::kShiftRight) return {&BinaryLoop<T, ShiftRight<T>>};
    }
    return {};
  });
}

Primitive FindFloat32Conversion(DType from) {
  return {IsSigned(from) ? &ConvertToFloat32<int64_t> : &ConvertToFloat32<uint64_t>};
}

Primitive FindStridedLoad(int width) {
  return {VisitWidth(width, []<typename T>(T) { return &StridedLoad<T>; })};
}

Primitive FindStridedStore(int width) {
  return {VisitWidth(width, []<typename T>(T) { return &StridedStore<T>; })};
}

}  // namespace sw::host
