#include "core/compiler/targets/machine/strip.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/compiler/ir/hints.h"
#include "core/compiler/targets/machine/arithmetic.h"

namespace sw::machine {
namespace {

using ir::Id;
using ir::Instruction;
using ir::Op;
using Odds = Assembly::Odds;

constexpr double kCyclesPerInstruction = 0.3;
constexpr double kCyclesPerIrregularAccess = 1.2;
// Guesses at how often a block runs, for each time that the one around it does.
constexpr double kRepeatsOfLoop = 64;
constexpr double kRepeatsOfDivergentLoop = 4;
constexpr double kRepeatsOfBranch = 0.3;
// A vector's lanes wait for the slowest of them in a divergent loop.
constexpr double kWasteOfDivergence = 3;
// Atomics are calls, which cost this much more if each lane makes its own.
constexpr double kCyclesPerCall = 12;

bool IsAccess(Op op) { return op >= Op::kLoad && op <= Op::kAtomic; }
bool IsControl(Op op) { return op >= Op::kIf && op <= Op::kEndLoop; }

// Whether a block is so short and harmless that it is better run than tested for.
bool IsCheaperThanBranch(const Context& context, Id before, Id after) {
  constexpr int kLongest = 12;
  if (after - before > kLongest) return false;
  const auto block = std::span(context.kernel.instructions).subspan(before + 1, after - before - 1);
  return std::ranges::none_of(block, [](const Instruction& instruction) {
    const Op op = instruction.op;
    return IsAccess(op) || IsControl(op) || op == Op::kRem || op == Op::kPow ||
           (op >= Op::kExp && op <= Op::kHypot);
  });
}

}  // namespace

Strip::Strip(Context& context, Linear first, int lanes, Ssa mask, bool is_aligned)
    : context_(context),
      a_(context.a),
      first_(std::move(first)),
      lanes_(lanes),
      is_aligned_(is_aligned),
      mask_(std::move(mask)) {}

Strip::Strip(Context& context)
    : context_(context), a_(context.a), lanes_(1), is_aligned_(false), is_whole_group_(true) {}

void Strip::Run(Id statement) {
  const Instruction& instruction = context_[statement];
  const auto& [op, type, operands, imm] = instruction;
  // Variables are registers, and most index arithmetic is hoisted or folded into addresses.
  const bool is_free = (op >= Op::kVariable && op <= Op::kSet) || op == Op::kBreakUnless ||
                       ((op == Op::kAdd || op == Op::kMul) && imm == ir::kNoWrap);
  if (!is_free) profile_.scalar_cost += kCyclesPerInstruction * repeats_;
  if (IsControl(op) || (IsAccess(op) && op != Op::kStore)) Flush();
  Form result;
  switch (op) {
    case Op::kGroupId: return;  // It is a group value from the start.
    case Op::kLoad:
    case Op::kLocalLoad: result = Load(statement); break;
    case Op::kStore:
    case Op::kLocalStore: return Store(instruction);
    case Op::kAtomic: result = Atomic(statement); break;
    case Op::kVariable: return Set(statement, ValueOf(operands[0]), {});
    case Op::kGet: result = Get(operands[0]); break;
    case Op::kSet:
      return Set(operands[0], ValueOf(operands[1]),
                 context_.facts[statement].varies ? mask_ : Ssa());
    case Op::kIf: return If(statement);
    case Op::kLoop: return Loop(statement);
    case Op::kBreakUnless: return BreakUnless(ValueOf(operands[0]));
    case Op::kTeamReduce:
      if (context_.ReducedHome(statement) != statement) return;
      return StoreHome(statement, Vector(ValueOf(operands[0])));
    default: result = Evaluate(statement);
  }
  (is_whole_group_ ? context_.group_values[statement] : values_[statement]) = std::move(result);
}

// ---- Values ----

Form Strip::ValueOf(Id id) {
  if (id == ir::kNoId) return {};
  if (const auto own = values_.find(id); own != values_.end()) return own->second;
  if (const Form& shared = context_.group_values[id]; shared.exists()) {
    return Narrow(a_, shared, first_, lanes_);
  }
  return context_.facts[id].is_index ? Evaluate(id) : LoadHome(id);
}

Ssa Strip::Plain(const Form& form) { return ToPlain(a_, context_.set, form, lanes_); }

Form Strip::Evaluate(Id id) {
  const Instruction& instruction = context_[id];
  const auto& [op, type, operands, imm] = instruction;
  if (op == Op::kLocalId) {
    return Narrow(a_, Form::Affine(type, {}, {.constant = imm == 0 ? 1 : 0}), first_, lanes_);
  }
  if (Form split = SplitLocalId(instruction); split.exists()) return split;
  const Operands in = {ValueOf(operands[0]), ValueOf(operands[1]), ValueOf(operands[2])};
  if (Form form = ComputeSymbolically(a_, instruction, in); form.exists()) return form;
  return Compute(context_, instruction, {Plain(in[0]), Plain(in[1]), Plain(in[2])});
}

// A workgroup of several axes gets its ids from `local_id & 15` and `local_id >> 4`, for example.
// In a strip that lies within one row, the first is affine and the second is uniform.
Form Strip::SplitLocalId(const Instruction& instruction) {
  constexpr uint64_t kShortestRow = 8;
  const auto& [op, type, operands, imm] = instruction;
  if ((op != Op::kAnd && op != Op::kShiftRight) || context_[operands[0]].op != Op::kLocalId ||
      context_[operands[0]].imm != 0 || context_[operands[1]].op != Op::kConstant) {
    return {};
  }
  const uint64_t bits = context_[operands[1]].imm;
  const uint64_t row = op == Op::kAnd ? bits + 1 : uint64_t{1} << std::min<uint64_t>(bits, 31);
  if (!std::has_single_bit(row) || row < kShortestRow) return {};
  profile_.row_lanes = static_cast<int>(std::min<uint64_t>(profile_.row_lanes, row));
  if (!is_aligned_ || std::cmp_less(row, lanes_)) return {};
  const Ssa first = ToSsa(a_, first_);
  if (op == Op::kShiftRight) {
    return Form::Affine(type, {a_.Binary("lshr", first, Int64(std::countr_zero(row)))});
  }
  const Linear column{a_.Binary("and", first, Constant(first.type, bits))};
  return Form::Affine(type, column, {.constant = lanes_ > 1 ? 1 : 0});
}

Ssa Strip::LoadHome(Id id) {
  const Type type{context_[id].type, lanes_};
  const Home& home = context_.HomeOf(id, /*has_lanes=*/true);
  if (home.variable.exists()) return a_.Load(type, home.variable);
  const Type stored = type.With(StoredAs(type.element));
  const Ssa array = context_.InFrame(home.frame_offset);
  const Ssa value = a_.Load(stored, a_.Element(array, stored.element, ToSsa(a_, first_)));
  return type.element == DType::kBool ? a_.Compare("icmp ne", value, Constant(stored, 0)) : value;
}

// The lanes outside the strip's mask get something too. They may lie in a later strip if this one
// only brings the others into alignment, and so they keep what they had.
void Strip::StoreHome(Id id, const Ssa& value) {
  const Home& home = context_.HomeOf(id, /*has_lanes=*/true);
  if (home.variable.exists()) return a_.Store(value, home.variable);
  const bool keeps_others = mask_.exists() && !is_aligned_;
  const Ssa all = keeps_others ? a_.Select(mask_, value, LoadHome(id)) : value;
  const DType stored = StoredAs(value.type.element);
  const Ssa array = context_.InFrame(home.frame_offset);
  const Ssa address = a_.Element(array, stored, ToSsa(a_, first_));
  const Ssa converted = Convert(a_, all, stored);
  if (context_.set.is_avx512) return a_.Store(converted, address);
  // LLVM would turn the update of an accumulator into one of AVX2's slow masked stores.
  a_.Line("store volatile ", converted, ", ", address, ", align ", ItemSize(stored));
}

void Strip::Fetch(Id variable) { Set(variable, LoadHome(variable), {}); }

void Strip::Keep(Id id) {
  const bool is_variable = context_[id].op == Op::kVariable;
  if (context_.facts[id].varies) return StoreHome(id, Vector(is_variable ? Get(id) : ValueOf(id)));
  if (!is_variable) Set(id, ValueOf(id), {});
}

// ---- Variables. Scalar indexes are held as int64, so that addresses need not extend them. ----

bool Strip::IsInLanes(Id variable) const { return lanes_ > 1 && context_.facts[variable].varies; }

Ssa Strip::AddressOf(Id variable) {
  if (!context_.facts[variable].varies) return context_.HomeOf(variable, false).variable;
  Ssa& address = variables_[variable];
  const DType type = context_[variable].type;
  if (!address.exists()) {
    const Type scalar{IsIndexType(type) ? DType::kInt64 : type};
    address = a_.Variable(IsInLanes(variable) ? Type{type, lanes_} : scalar);
  }
  return address;
}

Form Strip::ReadScalar(Context& context, Id id) { return Strip(context).Get(id); }

Form Strip::Get(Id variable) {
  const DType type = context_[variable].type;
  if (IsInLanes(variable)) return a_.Load({type, lanes_}, AddressOf(variable));
  if (!IsIndexType(type)) return a_.Load({type}, AddressOf(variable));
  return Form::Affine(type, {a_.Load({DType::kInt64}, AddressOf(variable))});
}

void Strip::Set(Id variable, const Form& value, const Ssa& mask) {
  Ssa held;
  if (IsInLanes(variable)) {
    held = Vector(value);
    if (mask.exists()) held = a_.Select(mask, held, Get(variable).plain);
  } else {
    held = IsIndexType(value.type) ? ToSsa(a_, BaseOf(a_, value)) : Plain(value);
  }
  a_.Store(held, AddressOf(variable));
}

// ---- Control flow ----

void Strip::RunBlock(Id before, Id after) {
  for (Id id = before + 1; id < after; id = context_.facts[id].last + 1) Run(id);
  Flush();
}

void Strip::RunWhere(const Ssa& mask, Id before, Id after, Odds odds) {
  const Ssa outer = std::exchange(mask_, mask);
  const auto run = [&] { RunBlock(before, after); };
  IsCheaperThanBranch(context_, before, after) ? run() : a_.If(a_.Any(mask), run, {}, odds);
  mask_ = outer;
}

// Without mask registers, a mask costs as much as a short block does.
bool Strip::IsWorthUnmasking(Id id) const {
  constexpr int kLongest = 32;
  return !context_.set.is_avx512 && !mask_.exists() && context_[id].imm != ir::kRare &&
         context_.facts[id].last - id <= kLongest;
}

// A bounds test fails only at the end of a row, so the other strips take a copy without the mask.
void Strip::RunGuarded(const Form& prefix, Id before, Id after) {
  const auto run_masked = [&] {
    const double repeats = std::exchange(repeats_, 0);
    RunWhere(Plain(prefix), before, after, Odds::kUnknown);
    repeats_ = repeats;
  };
  a_.If(
      a_.Compare("icmp sge", ToSsa(a_, prefix.base), Int64(lanes_)),
      [&] { RunBlock(before, after); }, run_masked);
}

void Strip::If(Id id) {
  const Id middle = context_.facts[id].middle;
  const Id last = context_.facts[id].last;
  const bool is_rare = context_[id].imm == ir::kRare;
  const Odds odds = is_rare ? Odds::kUnlikely : Odds::kUnknown;
  const double repeats = std::exchange(repeats_, is_rare ? 0 : repeats_ * kRepeatsOfBranch);
  const Form form = ValueOf(context_[id].operands[0]);
  if (form.kind == Form::Kind::kPrefix && middle == last && IsWorthUnmasking(id)) {
    RunGuarded(form, id, last);
  } else if (const Ssa condition = Plain(form); condition.is_vector()) {
    RunWhere(Active(condition), id, middle, odds);
    if (middle != last) RunWhere(Active(a_.Not(condition)), middle, last, Odds::kUnknown);
  } else {
    const Assembly::Block otherwise = [&] { RunBlock(middle, last); };
    a_.If(condition, [&] { RunBlock(id, middle); }, middle != last ? otherwise : nullptr, odds);
  }
  repeats_ = repeats;
}

// A divergent loop has a mask of its own, which loses the lanes that leave.
void Strip::Loop(Id id) {
  const Id last = context_.facts[id].last;
  const Type mask_type{DType::kBool, lanes_};
  const bool diverges = IsInLanes(id);
  const Ssa outer = mask_;
  const Ssa outer_loop_mask = std::exchange(
      loop_mask_, diverges ? a_.Variable(mask_.exists() ? mask_ : Constant(mask_type, 1)) : Ssa());
  const int most_trips = context_.facts[id].most_trips;
  const double guess = diverges ? kRepeatsOfDivergentLoop : kRepeatsOfLoop;
  const double trips = most_trips > 0 ? most_trips : guess;
  const double repeats = std::exchange(repeats_, repeats_ * trips);
  const StripProfile before = profile_;
  a_.Loop([&] {
    // A poll at the end would make LLVM sink vector arithmetic past it and spill the operands. One
    // at the start would keep scalar code from forwarding a store to the next iteration's load.
    if (most_trips == 0 && lanes_ > 1) context_.Poll(last - id);
    if (diverges) mask_ = a_.Load(mask_type, loop_mask_);
    RunBlock(id, last);
    if (most_trips == 0 && lanes_ == 1) context_.Poll(last - id);
  });
  if (diverges) {
    profile_.divergent_cost = before.divergent_cost + profile_.scalar_cost - before.scalar_cost;
    profile_.irregular_cost +=
        (kWasteOfDivergence - 1) * (profile_.irregular_cost - before.irregular_cost);
  }
  repeats_ = repeats;
  loop_mask_ = outer_loop_mask;
  mask_ = outer;
}

void Strip::BreakUnless(const Form& condition) {
  const Ssa holds = Plain(condition);
  if (!holds.is_vector()) return a_.BreakUnless(holds);
  mask_ = Active(holds);
  a_.Store(mask_, loop_mask_);
  a_.BreakUnless(a_.Any(mask_));
}

// The active lanes that meet a condition.
Ssa Strip::Active(const Ssa& condition) {
  return mask_.exists() ? a_.Binary("and", mask_, condition) : condition;
}

// ---- Memory ----

Access Strip::AccessOf(const Instruction& instruction, DType type, bool is_local, uint64_t array) {
  const Id index = instruction.operands[0];
  Access access{.memory = is_local ? context_.LocalArray(array) : context_.Binding(array),
                .type = {type, lanes_},
                .index = ValueOf(index),
                .seems_consecutive = context_.facts[index].seems_consecutive};
  if (is_local && context_.kernel.local_arrays[array].is_private) {
    access.index = InPrivateArray(access.index);
    access.seems_consecutive = false;
  }
  // Some lane is active, so a uniform access needs no mask.
  if (!access.index.is_uniform() || instruction.op == Op::kAtomic) access.mask = mask_;
  if (IsIrregular(access)) profile_.irregular_cost += kCyclesPerIrregularAccess * repeats_;
  return access;
}

Form Strip::InPrivateArray(const Form& index) {
  const Linear pitch{.constant = context_.PrivatePitch()};
  const Form lane = Narrow(a_, Form::Affine(index.type, {}, {.constant = 1}), first_, lanes_);
  if (index.is_uniform()) {
    const Linear row = Product(a_, BaseOf(a_, index), pitch);
    return Form::Affine(index.type, Sum(a_, row, lane.base), lane.stride);
  }
  const Ssa rows = a_.Binary("mul", Plain(index), Constant({index.type, lanes_}, pitch.constant));
  return a_.Binary("add", rows, Plain(lane));
}

// The Prefetcher serves the streams whose place the whole workgroup knows. Some processors do not
// prefetch for masked loads, so those need it in arrays of any size.
bool Strip::NeedsOwnPrefetch(const Instruction& load, const Access& access) const {
  if (!context_.kernel.bindings[load.imm].streaming) return access.mask.exists();
  return !context_.group_values[load.operands[0]].exists();
}

Ssa Strip::Load(Id id) {
  const Instruction& instruction = context_[id];
  const double irregular_cost = profile_.irregular_cost;
  Access access =
      AccessOf(instruction, instruction.type, instruction.op == Op::kLocalLoad, instruction.imm);
  const Ssa condition = Plain(ValueOf(instruction.operands[1]));
  if (condition.is_vector()) access.mask = Active(condition);
  if (instruction.op == Op::kLoad && NeedsOwnPrefetch(instruction, access)) {
    PrefetchBeyond(context_, access);
  }
  const bool memoises =
      context_.facts[id].repeats && access.index.kind == Form::Kind::kAffine && IsIrregular(access);
  if (memoises) profile_.irregular_cost = irregular_cost;
  const auto load = [&] { return (memoises ? WriteMemoisedLoad : WriteLoad)(context_, access); };
  if (!condition.exists() || condition.is_vector()) return load();
  const Type type{instruction.type, access.index.is_uniform() ? 1 : lanes_};
  return a_.Choose(condition, load, [&] { return Constant(type, 0); }, Odds::kLikely);
}

void Strip::Store(const Instruction& instruction) {
  const bool is_local = instruction.op == Op::kLocalStore;
  const Ssa value = Plain(ValueOf(instruction.operands[1]));
  Access access = AccessOf(instruction, value.type.element, is_local, instruction.imm);
  if (value.is_vector()) access.mask = mask_;
  if (!is_local) {
    const ir::Binding& binding = context_.kernel.bindings[instruction.imm];
    access.streams = binding.streaming && (binding.access & SW_ACCESS_READ) == 0;
  }
  const Ssa condition = Plain(ValueOf(instruction.operands[2]));
  if (condition.is_vector()) access.mask = Active(condition);
  if (!is_local && access.mask.exists()) PrefetchBeyond(context_, access);
  const bool is_conditional = condition.exists() && !condition.is_vector();
  const int64_t stride = access.index.stride.known().value_or(0);
  if (!is_local && !is_conditional && stride > 1 && stride <= kMostInterleaved) {
    return HoldStore(std::move(access), a_.Splat(value, lanes_));
  }
  Flush();
  const auto store = [&] { WriteStore(context_, access, value); };
  is_conditional ? a_.If(condition, store) : store();
}

void Strip::HoldStore(Access access, Ssa value) {
  const Access& held = held_store_;
  const bool follows =
      !held_values_.empty() && access.memory.name == held.memory.name &&
      access.type.element == held.type.element && access.mask.name == held.mask.name &&
      access.index.stride.constant == held.index.stride.constant &&
      access.index.base.variable.name == held.index.base.variable.name &&
      access.index.base.constant == held.index.base.constant + std::ssize(held_values_);
  if (!follows) {
    Flush();
    held_store_ = std::move(access);
  }
  held_values_.push_back(std::move(value));
  if (std::ssize(held_values_) < held.index.stride.constant) return;
  WriteInterleavedStore(context_, held, held_values_);
  held_values_.clear();
}

void Strip::Flush() {
  for (const Ssa& value : held_values_) {
    WriteStore(context_, held_store_, value);
    ++held_store_.index.base.constant;
  }
  held_values_.clear();
}

Ssa Strip::Atomic(Id id) {
  const Instruction& instruction = context_[id];
  const ir::Atomic atomic = ir::Atomic::Decode(instruction.imm);
  const Access access = AccessOf(instruction, instruction.type, atomic.is_local, atomic.array);
  if (IsPlainAddition(atomic, instruction.type)) {
    profile_.irregular_cost += kCyclesPerIrregularAccess * repeats_;  // It also stores.
  } else {
    profile_.scalar_cost += kCyclesPerCall * repeats_;
  }
  profile_.has_calls = true;
  const Ssa value = Plain(ValueOf(instruction.operands[1]));
  return WriteAtomic(context_, access, atomic, value, Plain(ValueOf(instruction.operands[2])),
                     context_.facts[id].last_use != ir::kNoId);
}

}  // namespace sw::machine
