// The precompiled primitives that block programs call: SIMD and scalar loops over lanes, and
// functions of scalars.
//
// A bool is a mask with all of its bits equal. In lanes it may have any width, so that it matches
// the values that it was compared from or selects between.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/compiler/ir/ir.h"

namespace sw::host {

inline constexpr uint32_t kLineBytes = 64;

// The arguments of a loop over lanes.
struct Call {
  std::byte* out;
  std::array<const std::byte*, 3> in;
  // The bytes from each lane of an input to the next. 0 marks a line filled with one value.
  std::array<size_t, 3> step;
  size_t count;  // a positive multiple of the primitive's granule
};

// `out` may be an input of the same width.
struct Primitive {
  void (*run)(const Call&) = nullptr;
  // The number of lanes in one iteration. For a vector loop, that is 64 bytes of its widest type.
  uint32_t granule = 1;
};

// ---- Vector loops, for the best instruction set of this CPU. `run` is null if there is none. ----

// Arithmetic, comparisons and kSelect; `type` is that of the last operand. Integers have no kNeg,
// kNotEqual or kLessEqual.
Primitive FindVectorOp(ir::Op op, DType type);
Primitive FindVectorConversion(DType from, DType to);
// kDecodeHalf or kEncodeHalf.
Primitive FindHalfConversion(ir::Op op, DType half);
Primitive FindCopy(int width);
// a + lane * b, counting lanes from the start of the call.
Primitive FindRamp(int width);

// ---- Scalar loops ----

// What FindVectorOp lacks: integer division, remainders, powers and narrow shifts.
Primitive FindScalarLoop(ir::Op op, DType type);
// From int64 or uint64, which would round twice on the way through float64.
Primitive FindFloat32Conversion(DType from);
// out[lane] = a[lane * b]; b is a line of int64.
Primitive FindStridedLoad(int width);
// out[lane * b] = a[lane]
Primitive FindStridedStore(int width);

// ---- Functions of scalars, each of which is sign-extended to 64 bits ----

using ScalarFunction = int64_t (*)(int64_t a, int64_t b, int64_t c);

// The usual ops on bools and on integers of 32 or 64 bits; otherwise null. `type` is that of the
// last operand.
ScalarFunction FindScalarOp(ir::Op op, DType type);
// Between integers; null if the scalar stays as it is.
ScalarFunction FindScalarConversion(DType from, DType to);
// c ? element b at address a : 0
ScalarFunction FindScalarLoad(int width);
// Fills the line at address a + b with c.
ScalarFunction FindSplat(int width);
// How many of `lanes` lanes have base + lane < limit.
int64_t PrefixLength(int64_t base, int64_t limit, int64_t lanes);

// These call `visit` with a zero of the matching C++ type.

template <typename Visit>
auto VisitWidth(int width, const Visit& visit) {
  switch (width) {
    case 1: return visit(uint8_t{});
    case 2: return visit(uint16_t{});
    case 4: return visit(uint32_t{});
    default: return visit(uint64_t{});
  }
}

template <typename Visit>
auto VisitType(DType type, const Visit& visit) {
  switch (type) {
    case DType::kFloat32: return visit(float{});
    case DType::kFloat64: return visit(double{});
    case DType::kInt8: return visit(int8_t{});
    case DType::kInt16: return visit(int16_t{});
    case DType::kInt32: return visit(int32_t{});
    case DType::kInt64: return visit(int64_t{});
    default: return VisitWidth(ItemSize(type), visit);
  }
}

// The vector loops of the elementary functions, which FindVectorOp hands out.
constexpr bool HasFunctionLoop(ir::Op op, DType type) {
  return IsFloat(type) && (op == ir::Op::kPow || (op >= ir::Op::kExp && op <= ir::Op::kHypot));
}

Primitive FindFunctionLoop(ir::Op op, DType type);

// Returns a loop that sets out[0] to all lanes of a combined by kAdd, kMul, kMin or kMax, in an
// order that depends on their count alone. The type has 32 or 64 bits, and a must not be a line.
Primitive FindReduction(ir::Op op, DType type);

// That loop keeps running results of this size with any instruction set. It adds the lanes to them
// in turn, and then combines their halves. While there are so many times that size left, it first
// combines those in pairs.
inline constexpr int kRunningBytes = 4 * kLineBytes;
inline constexpr int kRunningVectorsInPairs = 4;

}  // namespace sw::host
