#include "core/compiler/targets/machine/accesses.h"

#include <algorithm>

#include "core/compiler/targets/machine/counter_loops.h"
#include "core/compiler/targets/machine/masked_vectors.h"

namespace sw::machine {
namespace {

using Odds = Assembly::Odds;

// A stride that contiguous accesses can serve, or else 0.
int64_t RegularStride(const Access& access) {
  if (access.index.kind != Form::Kind::kAffine) return 0;
  const int64_t stride = access.index.stride.known().value_or(0);
  return stride >= -1 && stride <= kMostInterleaved ? stride : 0;
}

// The address of the element that lies so many after the first lane's.
Ssa AddressOf(Assembly& a, const Access& access, int64_t further = 0) {
  const Linear index = BaseOf(a, access.index);
  const DType type = access.type.element;
  const Ssa start = index.known() ? access.memory : a.Element(access.memory, type, index.variable);
  return a.Element(start, type,
                   ToSsa(a, Sum(a, {.constant = index.constant}, {.constant = further})));
}

Ssa AddressOfLane(Assembly& a, const Access& access, int lane) {
  const Ssa distance = ToSsa(a, Product(a, access.index.stride, {.constant = lane}));
  return a.Element(AddressOf(a, access), access.type.element, distance);
}

// An absent vector stays absent.
Ssa Reversed(Assembly& a, const Ssa& vector) {
  const int lanes = vector.type.lanes;
  return vector.exists() ? a.Shuffle(vector, {}, lanes, [&](int i) { return lanes - 1 - i; })
                         : Ssa();
}

// Joins two to four vectors into one of two or four times their width.
Ssa Concatenate(Assembly& a, std::span<const Ssa> parts) {
  const int lanes = parts[0].type.lanes;
  Ssa low = a.Shuffle(parts[0], parts[1], 2 * lanes, std::identity());
  if (parts.size() == 2) return low;
  const Ssa high = a.Shuffle(parts[2], parts.back(), 2 * lanes, std::identity());
  return a.Shuffle(low, high, 4 * lanes, std::identity());
}

Ssa MaskOrAll(const Access& access) {
  return access.mask.exists() ? access.mask : Constant(access.type.With(DType::kBool), 1);
}

Ssa Indexes(Context& context, const Access& access) {
  const int lanes = access.type.lanes;
  return context.a.Splat(ToPlain(context.a, context.set, access.index, lanes), lanes);
}

// ---- Contiguous accesses ----

Ssa LoadVector(Context& context, Type type, const Ssa& pointer, const Ssa& mask) {
  return mask.exists() ? LoadMasked(context, type, pointer, mask) : context.a.Load(type, pointer);
}

// Whole cache lines of an array that is only streamed out bypass the caches.
void StoreVector(Context& context, const Ssa& value, const Ssa& pointer, const Ssa& mask,
                 bool streams) {
  Assembly& a = context.a;
  if (mask.exists()) return StoreMasked(context, value, pointer, mask);
  const auto plainly = [&] { a.Store(value, pointer); };
  if (!streams || !context.is_long_run.exists() ||
      (value.type.lanes * ItemSize(value.type.element)) % host::kLineBytes != 0) {
    return plainly();
  }
  context.bypasses_cache = true;
  const Ssa address = a.Cast("ptrtoint", pointer, {DType::kInt64});
  const Ssa misalignment = a.Binary("and", address, Int64(host::kLineBytes - 1));
  a.If(
      a.Binary("and", a.Compare("icmp eq", misalignment, Int64(0)), context.is_long_run),
      [&] { a.Line("store ", value, ", ", pointer, ", align 64, ", kNonTemporal); }, plainly,
      Odds::kLikely);
}

// Of the elements that a strided access spans, this is the mask of piece number `piece`. Each lane
// covers `covered` elements from its own on.
Ssa PieceMask(Assembly& a, const Ssa& mask, int stride, int piece, int covered) {
  const int lanes = mask.type.lanes;
  return a.Shuffle(mask, {}, lanes, [&](int i) {
    const int element = (piece * lanes) + i;
    return element % stride < covered ? element / stride : lanes;
  });
}

// Without a mask, the last piece is moved back to end at the last lane's element, since the array
// may end there.
Ssa LoadInterleaved(Context& context, const Access& access, int stride) {
  Assembly& a = context.a;
  const int lanes = access.type.lanes;
  const int overlap = access.mask.exists() ? 0 : stride - 1;
  std::vector<Ssa> pieces;
  for (int piece = 0; piece < stride; ++piece) {
    const int start = (piece * lanes) - (piece == stride - 1 ? overlap : 0);
    const Ssa mask = access.mask.exists() ? PieceMask(a, access.mask, stride, piece, 1) : Ssa();
    pieces.push_back(LoadVector(context, access.type, AddressOf(a, access, start), mask));
  }
  return a.Shuffle(Concatenate(a, pieces), {}, lanes, [&](int lane) {
    const int element = lane * stride;
    return element < (stride - 1) * lanes ? element : element + overlap;
  });
}

void StoreInterleaved(Context& context, const Access& access, int stride,
                      std::span<const Ssa> values) {
  Assembly& a = context.a;
  const int lanes = access.type.lanes;
  const auto count = static_cast<int>(values.size());
  const Ssa all = count == 1 ? values[0] : Concatenate(a, values);
  const bool needs_mask = access.mask.exists() || count < stride;
  for (int piece = 0; piece < stride; ++piece) {
    const Ssa value = a.Shuffle(all, {}, lanes, [&](int i) {
      const int element = (piece * lanes) + i;
      return (std::min(element % stride, count - 1) * lanes) + (element / stride);
    });
    const Ssa mask = needs_mask ? PieceMask(a, MaskOrAll(access), stride, piece, count) : Ssa();
    StoreVector(context, value, AddressOf(a, access, int64_t{piece} * lanes), mask, access.streams);
  }
}

// ---- Irregular accesses ----

// Gives whether the active lanes' indexes are consecutive, and the access as it would then be.
std::pair<Ssa, Access> TestConsecutive(Context& context, Access access) {
  Assembly& a = context.a;
  const Ssa indexes = Indexes(context, access);
  const Ssa first = a.Extract(indexes, 0);
  const Ssa expected = a.Binary("add", a.Splat(first, access.type.lanes), Iota(indexes.type));
  Ssa differs = a.Compare("icmp ne", indexes, expected);
  if (access.mask.exists()) differs = a.Binary("and", differs, access.mask);
  // The first lane may be inactive, and have an index from which the others' wrap around.
  const Ssa wraps =
      a.Compare("icmp sgt", first, Constant(first.type, MaxOf(first.type.element) - kMostLanes));
  access.index = Form::Affine(access.index.type, BaseOf(a, first), {.constant = 1});
  return {a.Not(a.Binary("or", a.Any(differs), wraps)), std::move(access)};
}

bool MayBeConsecutive(const Access& access) {
  return access.seems_consecutive && access.index.kind == Form::Kind::kPlain;
}

// Scalar loads at a fixed distance are faster than a gather on most processors.
Ssa LoadEachLane(Assembly& a, const Access& access) {
  Ssa result = Constant(access.type, 0);
  for (int lane = 0; lane < access.type.lanes; ++lane) {
    const Ssa element = a.Load({access.type.element}, AddressOfLane(a, access, lane));
    result = a.Pure(access.type, "insertelement ", result, ", ", element, ", i32 ", lane);
  }
  return result;
}

Ssa GatherIndexed(Context& context, const Access& access) {
  Assembly& a = context.a;
  const Type type = access.type;
  const Ssa indexes = Indexes(context, access);
  // Without an instruction, LLVM would write a branch for each lane.
  if (access.mask.exists() && (!context.set.masks_words || Bits(type.element) < 32)) {
    return GatherByCall(context, type, access.memory, indexes, access.mask);
  }
  const Ssa addresses = a.Element(access.memory, type.element, indexes);
  return a.Impure(type, "call ", type.text(), " @llvm.masked.gather(", Aligned(addresses, type),
                  ", ", MaskOrAll(access), ", ", Constant(type, 0), ")");
}

Ssa Gather(Context& context, const Access& access) {
  Assembly& a = context.a;
  if (access.index.kind != Form::Kind::kAffine) return GatherIndexed(context, access);
  if (!access.mask.exists()) return LoadEachLane(a, access);
  if (context.set.is_avx512) return GatherIndexed(context, access);
  // A bounds test mostly holds for all lanes, and AVX2 has only slow gathers.
  return a.Choose(
      All(a, access.mask), [&] { return LoadEachLane(a, access); },
      [&] { return GatherIndexed(context, access); });
}

void Scatter(Context& context, const Access& access, const Ssa& value) {
  Assembly& a = context.a;
  const Type type = access.type;
  if (!access.mask.exists() && access.index.kind == Form::Kind::kAffine) {
    for (int lane = 0; lane < type.lanes; ++lane) {
      const Ssa element = a.Extract(value, lane);
      a.Store(element, AddressOfLane(a, access, lane));
    }
    return;
  }
  const Ssa indexes = Indexes(context, access);
  if (!access.mask.exists() || (context.set.is_avx512 && Bits(type.element) >= 32)) {
    const Ssa addresses = a.Element(access.memory, type.element, indexes);
    return a.Line("call void @llvm.masked.scatter(", value, ", ", Aligned(addresses, type), ", ",
                  MaskOrAll(access), ")");
  }
  ScatterByCall(context, value, access.memory, indexes, access.mask);
}

Ssa LoadUniform(Assembly& a, const Access& access) {
  const Type scalar{access.type.element};
  const auto load = [&] { return a.Load(scalar, AddressOf(a, access)); };
  if (!access.mask.exists()) return load();
  const Ssa value = a.Choose(a.Any(access.mask), load, [&] { return Constant(scalar, 0); });
  return a.Select(access.mask, a.Splat(value, access.type.lanes), Constant(access.type, 0));
}

}  // namespace

bool IsIrregular(const Access& access) {
  if (access.index.kind != Form::Kind::kAffine) {
    return !access.index.is_uniform() && !access.seems_consecutive;
  }
  const std::optional<int64_t> stride = access.index.stride.known();
  return !stride || *stride < -1 || *stride > kMostInterleaved;
}

void Prefetch(Assembly& a, const Ssa& start, int64_t bytes) {
  for (int64_t done = 0; done < bytes; done += host::kLineBytes) {
    a.Line("call void @llvm.prefetch(", a.Offset(start, done), ", i32 0, i32 3, i32 1)");
  }
}

void PrefetchBeyond(Context& context, const Access& access) {
  constexpr int64_t kDistance = 1024;
  const int64_t stride = RegularStride(access);
  if (stride < 1) return;
  Prefetch(context.a, context.a.Offset(AddressOf(context.a, access), kDistance),
           stride * access.type.lanes * ItemSize(access.type.element));
}

Ssa WriteLoad(Context& context, const Access& access) {
  Assembly& a = context.a;
  if (access.index.is_uniform()) return LoadUniform(a, access);
  const Type type = access.type;
  const int64_t stride = RegularStride(access);
  if (stride == 1) return LoadVector(context, type, AddressOf(a, access), access.mask);
  if (stride == -1) {
    const Ssa mask = Reversed(a, access.mask);
    return Reversed(a, LoadVector(context, type, AddressOf(a, access, 1 - type.lanes), mask));
  }
  if (stride > 1 && stride <= type.lanes)
    return LoadInterleaved(context, access, static_cast<int>(stride));
  if (!MayBeConsecutive(access)) return Gather(context, access);
  const auto [is_consecutive, contiguous] = TestConsecutive(context, access);
  return a.Choose(
      is_consecutive, [&] { return WriteLoad(context, contiguous); },
      [&] { return Gather(context, access); });
}

Ssa WriteMemoisedLoad(Context& context, const Access& access) {
  constexpr int64_t kRows = 256;
  Assembly& a = context.a;
  const Ssa first = ToSsa(a, access.index.base);
  const Ssa row = a.Binary("and", first, Int64(kRows - 1));
  // The stride is offset so that a cleared row matches none that an array can have.
  const std::array keys = {a.Binary("add", ToSsa(a, access.index.stride), Int64(INT64_MIN)), first,
                           access.mask.exists() ? a.BitsOf(access.mask) : Ssa()};
  std::vector<std::pair<Ssa, Ssa>> tags;
  Ssa is_stale = Constant({DType::kBool}, 0);
  for (const Ssa& key : keys) {
    if (!key.exists()) continue;
    const Ssa table = context.NewTable(kRows * sizeof(int64_t), /*is_cleared=*/tags.empty());
    const Ssa& tag = tags.emplace_back(a.Element(table, DType::kInt64, row), key).first;
    is_stale = a.Binary("or", is_stale, a.Compare("icmp ne", a.Load(key.type, tag), key));
  }
  const int64_t bytes = int64_t{access.type.lanes} * ItemSize(access.type.element);
  const Ssa table = context.NewTable(kRows * bytes, /*is_cleared=*/false);
  const Ssa entry = a.Element(table, DType::kUint8, a.Binary("mul", row, Int64(bytes)));
  const auto fill = [&] {
    a.Store(WriteLoad(context, access), entry);
    for (const auto& [tag, key] : tags) a.Store(key, tag);
  };
  a.If(is_stale, fill, {}, Odds::kUnlikely);
  return a.Load(access.type, entry);
}

void WriteStore(Context& context, const Access& access, const Ssa& value) {
  Assembly& a = context.a;
  if (access.index.is_uniform() && !value.is_vector()) {
    const auto store = [&] { a.Store(value, AddressOf(a, access)); };
    return access.mask.exists() ? a.If(a.Any(access.mask), store) : store();
  }
  const int lanes = access.type.lanes;
  const Ssa vector = a.Splat(value, lanes);
  const int64_t stride = RegularStride(access);
  if (stride == 1) {
    return StoreVector(context, vector, AddressOf(a, access), access.mask, access.streams);
  }
  if (stride == -1) {
    const Ssa mask = Reversed(a, access.mask);
    const Ssa reversed = Reversed(a, vector);
    return StoreVector(context, reversed, AddressOf(a, access, 1 - lanes), mask, false);
  }
  if (stride > 1 && context.set.is_avx512) {
    return StoreInterleaved(context, access, static_cast<int>(stride), {&vector, 1});
  }
  if (!MayBeConsecutive(access)) return Scatter(context, access, vector);
  const auto [is_consecutive, contiguous] = TestConsecutive(context, access);
  a.If(
      is_consecutive, [&] { WriteStore(context, contiguous, vector); },
      [&] { Scatter(context, access, vector); });
}

void WriteInterleavedStore(Context& context, const Access& first, std::span<const Ssa> values) {
  StoreInterleaved(context, first, static_cast<int>(values.size()), values);
}

bool IsPlainAddition(ir::Atomic atomic, DType type) {
  return atomic.is_local && atomic.kind == ir::Atomic::Kind::kAdd && IsInteger(type);
}

Ssa WriteAtomic(Context& context, const Access& access, ir::Atomic atomic, const Ssa& value,
                const Ssa& expected, bool is_wanted) {
  Assembly& a = context.a;
  const auto [type, lanes] = access.type;
  if (lanes == 1 && !access.mask.exists() && IsPlainAddition(atomic, type)) {
    const Ssa address = AddressOf(a, access);
    Ssa old = a.Load(access.type, address);
    a.Store(a.Binary("add", old, value), address);
    return old;
  }
  LoopOperand operand = context.InScratch(2, value);
  if (!value.is_vector()) operand.step = 0;
  const std::array in = {LoopOperand{access.memory}, context.InScratch(1, Indexes(context, access)),
                         operand};
  if (expected.exists()) context.InScratch(0, a.Splat(expected, lanes));
  const bool counts = atomic.kind == ir::Atomic::Kind::kAdd && IsInteger(type) && !is_wanted;
  const host::MaskedLoop loop =
      counts ? FindCounter(ItemSize(type), in[1].step, !atomic.is_local)
             : host::FindAtomic(atomic.kind, type, in[1].step, !atomic.is_local);
  context.Call(loop, context.Scratch(0), in, lanes, access.mask);
  return is_wanted ? a.Load(access.type, context.Scratch(0)) : Ssa();
}

}  // namespace sw::machine
