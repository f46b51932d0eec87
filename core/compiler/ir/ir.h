// The kernel IR that every target consumes: what one work-item does, as a flat list of typed
// scalar instructions with structured control flow.
//
// The IR is in SSA form without phi nodes. An instruction's result is named by its position and is
// visible until the end of the block that holds it; values leave a block through mutable variables.
// Types are the computable dtypes, and for GPUs also vectors and matrix fragments. Floating-point
// instructions round once each and keep NaNs, infinities and signed zeros: a target never contracts
// or reorders them. Integers wrap. No instruction traps, whatever its operands.
//
// ToText prints a kernel that doubles up to 1,024 elements like this:
//
//   workgroup 1024 x 1 x 1
//   %0: int32 = param 4
//   %1: int32 = local_id 0
//   %2: bool = less %1 %0
//   if %2
//     %4: float32 = load binding0 %1
//     %5: float32 = add %4 %4
//     store binding1 %1 %5
//   end_if
//
// The examples in the headers of the passes shorten this form: they omit types, name values and
// nest expressions.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/base/dtype.h"

namespace sw::ir {

// Vectors of two and four uint32 words, so that a GPU moves 8 or 16 bytes with one instruction.
// They can be loaded, stored and kept in variables. Their only constant is 0.
inline constexpr auto kWords2 = static_cast<DType>(SW_DTYPE(64, 64));
inline constexpr auto kWords4 = static_cast<DType>(SW_DTYPE(64, 128));
constexpr bool IsVector(DType type) { return Code(type) == Code(kWords4); }

// A fragment is a small matrix that a subgroup holds in its registers, in a layout that only the
// device knows. All work-items of the subgroup must give a fragment's instructions the same
// operands. Subgroups consist of consecutive work-items. The only constant is 0.
inline constexpr auto kLeftFragment = static_cast<DType>(SW_DTYPE(65, 0));
inline constexpr auto kRightFragment = static_cast<DType>(SW_DTYPE(65, 1));
inline constexpr auto kSumFragment = static_cast<DType>(SW_DTYPE(65, 2));
constexpr bool IsFragment(DType type) { return Code(type) == Code(kSumFragment); }

// A left fragment has rows x depth elements of `dtype`, a right one depth x columns, and a sum
// rows x columns of float32.
struct FragmentShape {
  DType dtype = DType::kNone;  // float16 or bfloat16
  int32_t rows = 0;
  int32_t columns = 0;
  int32_t depth = 0;

  bool exists() const { return dtype != DType::kNone; }
};

// In the comments a, b and c are the operands and `imm` is the immediate.
enum class Op : uint8_t {
  // Sources. Constants and parameters come first in a kernel.
  kConstant,  // imm: the value's bits, zero-extended
  kParam,     // imm: aligned byte offset in the dispatch's constants; 32- and 64-bit types only
  kGroupId,   // imm: axis; int32 or int64
  kLocalId,   // imm: axis; int32 or int64

  // Memory. Bindings are untyped: index a (int32 or int64) counts elements of the accessed type,
  // which is never bool.
  kLoad,        // imm: binding. With a condition b, memory is untouched and the result 0 if false
  kStore,       // imm: binding; stores b. c is an optional condition
  kLocalLoad,   // imm: local array
  kLocalStore,  // imm: local array; stores b
  kBarrier,     // orders the workgroup's local memory; all of its work-items must reach it
  // Atomically updates element a with the value b, and returns its old value. For 32- and 64-bit
  // types. imm: see Atomic
  kAtomic,

  // Variables.
  kVariable,  // starts as a each time it is reached
  kGet,       // the value that variable a has now
  kSet,       // variable a takes the value b

  // Control flow.
  kIf,  // on a. imm may be kMayRedo
  kElse,
  kEndIf,
  kLoop,         // imm may be a hint (hints.h)
  kBreakUnless,  // on a; once in each loop, and directly in its block
  kEndLoop,

  // Reduces a over each team of consecutive work-items and gives all of them the result, in an
  // order that is the same on every run. The whole workgroup must reach it, with one exception: on
  // the host, if the workgroup is one team, a prefix of its work-items may reach it, and only their
  // values are combined. imm: see TeamReduction. An optional uniform int32 b makes teams of 2^b
  kTeamReduce,
  // A butterfly shuffle: returns a from the work-item whose local id is this one's XOR imm, which
  // is less than the target's shuffle width. The whole workgroup must reach it. 32-bit types only.
  kShuffleXor,
  // These move a fragment, b for the store, from or to a local array of any type, starting at entry
  // a. Each of its rows, or columns, must begin at a multiple of 16 bytes. imm: see FragmentPlace
  kFragmentLoad,
  kFragmentStore,

  // Arithmetic on integers and floats. Operands have the result's type.
  kAdd,  // this and kMul: imm may be kNoWrap
  kSub,
  kMul,  // also of two sum fragments, element by element
  kDiv,  // floats: correctly rounded. Integers: towards zero; any value for x / 0 and MIN / -1
  kRem,  // exact, with the sign of a, as C's % and fmod. Integers: unspecified where kDiv is
  kPow,  // floats: C's pow. Integers: wraps; for b < 0 it is 0, unless a is 1 or -1
  kMin,  // this and kMax give a NaN if either operand is one
  kMax,
  kNeg,
  kAbs,

  // Floats only.
  kFma,  // a * b + c, rounded once where the device can
  kFloor,
  kSqrt,  // correctly rounded
  kExp,
  kLog,
  kTanh,
  // These, and kExp, kLog and kTanh, are within 4 ULP of C's functions of the same names.
  kExpm1,
  kLog1p,
  kLog2,
  kLog10,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kAsinh,
  kAcosh,
  kAtanh,
  kErf,
  kAtan2,  // of a and b, as is the next
  kHypot,

  // Bools and integers.
  kAnd,
  kOr,
  kXor,
  kNot,

  // Integers only. The result is unspecified unless 0 <= b < width.
  kShiftLeft,
  kShiftRight,  // arithmetic for signed types

  // Comparisons of two integers or floats of one type. A NaN makes all but kNotEqual false.
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,

  kSelect,  // a ? b : c
  // Converts between any two types, except to bool. Integers wrap, and float results round to
  // nearest even. A float becomes an integer by truncation, with an unspecified result if that is
  // out of range.
  kConvert,
  // From the uint16 bits of a half type to float32, and back to the nearest even. imm: that DType.
  // A NaN keeps its sign, and encoding makes it the plain quiet one; but see kNative in hints.h.
  kDecodeHalf,
  kEncodeHalf,
  kBitcast,  // between types of one width, other than bool

  kExtract,         // word imm of the vector a
  kInsert,          // the vector a with b as its word imm
  kFragmentMulAdd,  // the matrix product of a and b, plus c
};

// Marks index arithmetic whose exact result fits its type in every work-item that uses it, much
// like LLVM's `nsw`. The host target relies on this to recognise consecutive addresses, and
// SplitOffsets to move constants.
inline constexpr uint64_t kNoWrap = 1;

using Id = int32_t;
inline constexpr Id kNoId = -1;

struct Instruction {
  Op op;
  DType type = DType::kNone;  // of the result, if there is one
  std::array<Id, 3> operands = {kNoId, kNoId, kNoId};
  uint64_t imm = 0;

  bool operator==(const Instruction&) const = default;
};

// The immediate of kTeamReduce.
struct TeamReduction {
  Op combine;          // kAdd, kMul, kMin or kMax
  uint32_t team_size;  // a power of two that divides the workgroup size

  uint64_t Encode() const { return (uint64_t{team_size} << 8) | static_cast<uint8_t>(combine); }
  static TeamReduction Decode(uint64_t imm) {
    return {static_cast<Op>(imm & 0xFF), static_cast<uint32_t>(imm >> 8)};
  }
};

// The immediate of kAtomic.
struct Atomic {
  // kCompareExchange stores b only if the element has the bits of c.
  enum class Kind : uint8_t { kAdd, kMin, kMax, kExchange, kCompareExchange };

  Kind kind;
  bool is_local;
  uint32_t array;  // a binding, or else a local array

  uint64_t Encode() const {
    return (uint64_t{array} << 9) | (is_local ? 0x100U : 0U) | static_cast<uint8_t>(kind);
  }
  static Atomic Decode(uint64_t imm) {
    return {static_cast<Kind>(imm & 0xFF), (imm & 0x100) != 0, static_cast<uint32_t>(imm >> 9)};
  }
};

// The immediate of kFragmentLoad and kFragmentStore.
struct FragmentPlace {
  uint32_t array;
  uint32_t pitch;  // in entries of the array; a load may have 0
  bool is_column_major;

  uint64_t Encode() const {
    return (uint64_t{pitch} << 32) | (array << 1) | (is_column_major ? 1U : 0U);
  }
  static FragmentPlace Decode(uint64_t imm) {
    return {static_cast<uint32_t>(imm) >> 1, static_cast<uint32_t>(imm >> 32), (imm & 1) != 0};
  }
};

struct Binding {
  uint32_t access = 0;  // SW_ACCESS_ bits
  // A hint that the kernel touches more of the binding than the caches hold, so that a target
  // should prefetch its loads and use non-temporal stores.
  bool streaming = false;
};

struct LocalArray {
  DType type;
  uint32_t length;
  bool is_private = false;  // each work-item has its own, rather than each workgroup
};

struct Kernel {
  std::array<uint32_t, 3> workgroup_size = {1, 1, 1};
  uint32_t constant_bytes = 0;  // a multiple of 8
  std::vector<Binding> bindings;
  std::vector<LocalArray> local_arrays;
  std::vector<Instruction> instructions;
  FragmentShape fragments;  // A kernel with fragments has no atomics, and no barrier on bindings.
};

// Whether the result depends on the operands alone and the op has no side effect.
constexpr bool IsPure(Op op) { return op <= Op::kLocalId || op >= Op::kAdd; }

// Returns bytes that are equal for two kernels exactly when the kernels are the same.
std::string Serialize(const Kernel& kernel);
// Prints the kernel in the form shown at the top of this file.
std::string ToText(const Kernel& kernel);

}  // namespace sw::ir
