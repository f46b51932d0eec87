#include "core/compiler/targets/machine/masked_vectors.h"

namespace sw::machine {
namespace {

bool HasMaskedAccess(const Context& context, Type type) {
  return context.set.is_avx512 || (context.set.masks_words && Bits(type.element) >= 32);
}

int BytesOf(Type type) { return type.lanes * ItemSize(type.element); }

Ssa LaneNumbers(Type type) { return Iota(type.With(DType::kInt32)); }

// Copies from `piece` to twice that many bytes as two pieces that overlap, as memcpy does. Fewer
// bytes take smaller pieces, down to the `smallest`.
void CopyShortRun(Assembly& a, const Ssa& from, const Ssa& to, const Ssa& bytes, int piece,
                  int smallest) {
  if (piece < smallest) return;
  const Type type{DType::kUint8, piece};
  const auto copy = [&] {
    const Ssa last = a.Binary("sub", bytes, Int64(piece));
    a.Store(a.Load(type, from), to);
    a.Store(a.Load(type, a.Element(from, DType::kUint8, last)), a.Element(to, DType::kUint8, last));
  };
  a.If(a.Compare("icmp sge", bytes, Int64(piece)), copy,
       [&] { CopyShortRun(a, from, to, bytes, piece / 2, smallest); });
}

void StoreAnyLanes(Context& context, const Ssa& value, const Ssa& pointer, const Ssa& mask) {
  if (!HasMaskedAccess(context, value.type)) {
    return ScatterByCall(context, value, pointer, LaneNumbers(value.type), mask);
  }
  context.a.Line("call void @llvm.masked.store(", value, ", ", Aligned(pointer, value.type), ", ",
                 mask, ")");
}

// The end of a row has a mask of its first lanes, which plain stores can serve.
void StoreSomeLanes(Context& context, const Ssa& value, const Ssa& pointer, const Ssa& mask) {
  Assembly& a = context.a;
  const Ssa bits = a.BitsOf(mask);
  const Ssa gaps = a.Binary("and", bits, a.Binary("add", bits, Int64(1)));
  const auto store_prefix = [&] {
    const int size = ItemSize(value.type.element);
    const Ssa bytes = a.Binary("mul", a.Intrinsic("ctpop", {bits}), Int64(size));
    CopyShortRun(a, context.InScratch(0, value).pointer, pointer, bytes, BytesOf(value.type) / 2,
                 size);
  };
  a.If(a.Compare("icmp eq", gaps, Int64(0)), store_prefix,
       [&] { StoreAnyLanes(context, value, pointer, mask); });
}

}  // namespace

Ssa LoadMasked(Context& context, Type type, const Ssa& pointer, const Ssa& mask) {
  Assembly& a = context.a;
  if (HasMaskedAccess(context, type)) {
    return a.Impure(type, "call ", type.text(), " @llvm.masked.load(", Aligned(pointer, type), ", ",
                    mask, ", ", Constant(type, 0), ")");
  }
  // A whole vector cannot fault if it lies within one page, from which some lane may read. No
  // system has smaller pages than these.
  constexpr int64_t kPageBytes = 4096;
  const Ssa address = a.Cast("ptrtoint", pointer, {DType::kInt64});
  const Ssa in_one_page = a.Compare("icmp sle", a.Binary("and", address, Int64(kPageBytes - 1)),
                                    Int64(kPageBytes - BytesOf(type)));
  const auto load_whole = [&] { return a.Select(mask, a.Load(type, pointer), Constant(type, 0)); };
  const auto load_some = [&] {
    return a.Choose(
        in_one_page, load_whole,
        [&] { return GatherByCall(context, type, pointer, LaneNumbers(type), mask); },
        Assembly::Odds::kLikely);
  };
  return a.Choose(a.Any(mask), load_some, [&] { return Constant(type, 0); });
}

void StoreMasked(Context& context, const Ssa& value, const Ssa& pointer, const Ssa& mask) {
  if (context.set.is_avx512) return StoreAnyLanes(context, value, pointer, mask);
  Assembly& a = context.a;
  a.If(
      All(a, mask), [&] { a.Store(value, pointer); },
      [&] { StoreSomeLanes(context, value, pointer, mask); });
}

Ssa GatherByCall(Context& context, Type type, const Ssa& memory, const Ssa& indexes,
                 const Ssa& mask) {
  const std::array in = {LoopOperand{memory}, context.InScratch(1, indexes)};
  context.Call(host::FindGather(ItemSize(type.element), in[1].step), context.Scratch(0), in,
               type.lanes, mask);
  return context.a.Load(type, context.Scratch(0));
}

void ScatterByCall(Context& context, const Ssa& value, const Ssa& memory, const Ssa& indexes,
                   const Ssa& mask) {
  const std::array in = {context.InScratch(0, value), context.InScratch(1, indexes)};
  context.Call(host::FindScatter(in[0].step, in[1].step), memory, in, value.type.lanes, mask);
}

Ssa All(Assembly& a, const Ssa& mask) { return a.Not(a.Any(a.Not(mask))); }

std::string Aligned(const Ssa& pointer, Type type) {
  return absl::StrCat(pointer.type.text(), " align ", ItemSize(type.element), " ", pointer.name);
}

}  // namespace sw::machine
