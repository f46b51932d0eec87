// The functions of scalars of primitives.h.

#include <algorithm>
#include <type_traits>

#include "core/compiler/targets/host/primitives.h"
#include "core/compiler/targets/host/scalar_math.h"

namespace sw::host {
namespace {

using ir::Op;

template <typename T, Op kOp>
int64_t Apply(int64_t first, int64_t second, [[maybe_unused]] int64_t third) {
  const auto a = static_cast<T>(first);
  [[maybe_unused]] const auto b = static_cast<T>(second);
  using Result = std::make_signed_t<T>;
  if constexpr (kOp == Op::kAdd) return static_cast<Result>(Wide(a) + Wide(b));
  if constexpr (kOp == Op::kSub) return static_cast<Result>(Wide(a) - Wide(b));
  if constexpr (kOp == Op::kMul) return static_cast<Result>(Wide(a) * Wide(b));
  if constexpr (kOp == Op::kDiv) return static_cast<Result>(Divide(a, b));
  if constexpr (kOp == Op::kRem) return static_cast<Result>(Remainder(a, b));
  if constexpr (kOp == Op::kMin) return a < b ? first : second;
  if constexpr (kOp == Op::kMax) return a < b ? second : first;
  if constexpr (kOp == Op::kAnd) return first & second;
  if constexpr (kOp == Op::kOr) return first | second;
  if constexpr (kOp == Op::kXor) return first ^ second;
  if constexpr (kOp == Op::kNot) return ~first;
  [[maybe_unused]] const uint64_t shift = Wide(b) % (sizeof(T) * 8);
  if constexpr (kOp == Op::kShiftLeft) return static_cast<Result>(Wide(a) << shift);
  if constexpr (kOp == Op::kShiftRight) return static_cast<Result>(a >> shift);
  if constexpr (kOp == Op::kEqual) return a == b ? -1 : 0;
  if constexpr (kOp == Op::kNotEqual) return a != b ? -1 : 0;
  if constexpr (kOp == Op::kLess) return a < b ? -1 : 0;
  if constexpr (kOp == Op::kLessEqual) return a <= b ? -1 : 0;
  if constexpr (kOp == Op::kSelect) return first != 0 ? second : third;
}

template <typename T, Op... kOps>
ScalarFunction Among(Op op) {
  ScalarFunction found = nullptr;
  ((found = op == kOps ? &Apply<T, kOps> : found), ...);
  return found;
}

template <typename T>
ScalarFunction FindOp(Op op) {
  using enum Op;
  return Among<T, kAdd, kSub, kMul, kDiv, kRem, kMin, kMax, kAnd, kOr, kXor, kNot, kShiftLeft,
               kShiftRight, kEqual, kNotEqual, kLess, kLessEqual, kSelect>(op);
}

template <typename T>
int64_t Extend(int64_t value, int64_t /*unused*/, int64_t /*unused*/) {
  return static_cast<int64_t>(static_cast<T>(value));
}

template <typename T>
int64_t LoadScalar(int64_t address, int64_t index, int64_t wanted) {
  if (wanted == 0) return 0;
  return Read<std::make_signed_t<T>>(reinterpret_cast<const std::byte*>(address), index);
}

template <typename T>
int64_t Splat(int64_t frame, int64_t offset, int64_t value) {
  for (size_t i = 0; i < kLineBytes / sizeof(T); ++i) {
    Write(reinterpret_cast<std::byte*>(frame + offset), i, static_cast<T>(value));
  }
  return 0;
}

}  // namespace

ScalarFunction FindScalarOp(Op op, DType type) {
  switch (type) {
    case DType::kInt32: return FindOp<int32_t>(op);
    case DType::kUint32: return FindOp<uint32_t>(op);
    case DType::kBool:
    case DType::kInt64: return FindOp<int64_t>(op);
    case DType::kUint64: return FindOp<uint64_t>(op);
    default: return nullptr;
  }
}

ScalarFunction FindScalarConversion(DType from, DType to) {
  if (Bits(to) < Bits(from)) {
    return VisitWidth(ItemSize(to), []<typename T>(T) { return &Extend<std::make_signed_t<T>>; });
  }
  if (Bits(to) == Bits(from) || IsSigned(from)) return nullptr;
  return VisitWidth(ItemSize(from), []<typename T>(T) { return &Extend<T>; });
}

ScalarFunction FindScalarLoad(int width) {
  return VisitWidth(width, []<typename T>(T) { return &LoadScalar<T>; });
}

ScalarFunction FindSplat(int width) {
  return VisitWidth(width, []<typename T>(T) { return &Splat<T>; });
}

int64_t PrefixLength(int64_t base, int64_t limit, int64_t lanes) {
  if (limit <= base) return 0;
  return static_cast<int64_t>(std::min(Wide(limit) - Wide(base), Wide(lanes)));
}

}  // namespace sw::host
