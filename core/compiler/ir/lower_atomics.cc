#include "core/compiler/ir/lower_atomics.h"

#include <algorithm>

#include "core/compiler/ir/builder.h"

namespace sw::ir {
namespace {

using Kind = Atomic::Kind;
using Operands = std::array<Value, 3>;

DType BitsType(DType type) { return UnsignedOfBits(Bits(type)); }
Value ToBits(Value value) { return Bitcast(value, BitsType(value.type())); }

bool IsNative(Atomic atomic, DType type, const AtomicFeatures& features) {
  if (!IsFloat(type)) return true;
  return atomic.kind == Kind::kAdd &&
         (type == DType::kFloat32 ? features.float32_add : features.float64_add);
}

// What an element that holds `old` becomes.
Value Updated(Kind kind, Value old, const Operands& in) {
  switch (kind) {
    case Kind::kAdd: return old + in[1];
    case Kind::kMin: return Min(old, in[1]);
    case Kind::kMax: return Max(old, in[1]);
    case Kind::kExchange: return in[1];
    default: return Select(ToBits(old) == ToBits(in[2]), in[1], old);
  }
}

Value UpdatePrivate(Builder& b, Atomic atomic, const Operands& in) {
  const auto array = static_cast<int>(atomic.array);
  const Value old = b.LocalLoad(array, in[0]);
  b.LocalStore(array, in[0], Updated(atomic.kind, old, in));
  return old;
}

// Performs a float atomic on the element's bits, and returns the old bits. The compare-and-swap
// loop compares bits, because a NaN would never equal itself.
Value UpdateBits(Builder& b, Atomic atomic, const Operands& in) {
  const Value index = in[0];
  const DType type = in[1].type();
  if (atomic.kind == Kind::kExchange || atomic.kind == Kind::kCompareExchange) {
    return b.AtomicUpdate(atomic, index, ToBits(in[1]), in[2].exists() ? ToBits(in[2]) : Value());
  }
  // This load is only the loop's first guess, so it does no harm if it is stale.
  const auto array = static_cast<int>(atomic.array);
  const Value seen = b.Variable(atomic.is_local ? b.LocalLoad(array, index)
                                                : b.Load(BitsType(type), array, index));
  const Atomic exchange = {Kind::kCompareExchange, atomic.is_local, atomic.array};
  b.While(
      [&] {
        const Value expected = b.Get(seen);
        const Value wanted = ToBits(Updated(atomic.kind, Bitcast(expected, type), in));
        const Value found = b.AtomicUpdate(exchange, index, wanted, expected);
        b.Set(seen, found);
        return found != expected;
      },
      [] {});
  return b.Get(seen);
}

// A shader cannot see local memory as another type, so an array that needs a compare-exchange
// holds bits throughout.
void RetypeLocalArrays(Kernel& kernel, const AtomicFeatures& local) {
  for (const Instruction& instruction : kernel.instructions) {
    const Atomic atomic = Atomic::Decode(instruction.imm);
    if (instruction.op != Op::kAtomic || !atomic.is_local) continue;
    LocalArray& array = kernel.local_arrays[atomic.array];
    if (!array.is_private && !IsNative(atomic, array.type, local))
      array.type = BitsType(array.type);
  }
}

}  // namespace

Kernel LowerAtomics(Kernel kernel, const AtomicFeatures& global, const AtomicFeatures& local) {
  if (std::ranges::count(kernel.instructions, Op::kAtomic, &Instruction::op) == 0) return kernel;
  RetypeLocalArrays(kernel, local);
  const std::vector<LocalArray>& arrays = kernel.local_arrays;
  return Rewrite(kernel, [&](Builder& b, const Instruction& old, const Operands& in) -> Value {
    if (old.op == Op::kLocalLoad) {
      return Bitcast(b.LocalLoad(static_cast<int>(old.imm), in[0]), old.type);
    }
    if (old.op == Op::kLocalStore) {
      return b.Emit(old.op, old.type, in[0], Bitcast(in[1], arrays[old.imm].type), {}, old.imm);
    }
    if (old.op != Op::kAtomic) return {};
    const Atomic atomic = Atomic::Decode(old.imm);
    if (atomic.is_local && arrays[atomic.array].is_private) return UpdatePrivate(b, atomic, in);
    const bool stays = atomic.is_local ? arrays[atomic.array].type == old.type
                                       : IsNative(atomic, old.type, global);
    return stays ? Value() : Bitcast(UpdateBits(b, atomic, in), old.type);
  });
}

}  // namespace sw::ir
