#include "core/compiler/targets/machine/context.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "core/compiler/targets/machine/llvm/compiler.h"

namespace sw::machine {
namespace {

// The frame begins with the arguments of calls to the interpreter's loops.
struct CallArea {
  alignas(host::kLineBytes) std::array<std::array<uint64_t, kMostLanes>, 4> scratch;
  host::Call call;
  host::Mask mask;
  uint64_t mask_bits;
};

constexpr int64_t kCall = offsetof(CallArea, call);
constexpr int64_t kMask = offsetof(CallArea, mask);

// From a tenth of a millisecond to tens of milliseconds.
constexpr int64_t kInstructionsBetweenPolls = int64_t{1} << 21;

Ssa EnvironmentPointer() { return {"%environment"}; }

}  // namespace

Ssa FirstGroup() { return {"%first", {DType::kInt64}}; }
Ssa EndOfGroups() { return {"%end", {DType::kInt64}}; }

Context::Context(const ir::Kernel& kernel, const InstructionSet& set,
                 std::vector<ir::Id> racy_loads)
    : kernel(kernel),
      set(set),
      facts(FindFacts(kernel, racy_loads)),
      group_values(facts.size()),
      racy_loads(std::move(racy_loads)),
      frame_bytes_(sizeof(CallArea)),
      homes_(facts.size()),
      constants_(FromEnvironment({kPointer}, offsetof(Environment, constants))),
      until_poll_(a.Variable(Int64(kInstructionsBetweenPolls))) {
  const Ssa table = FromEnvironment({kPointer}, offsetof(Environment, bindings));
  for (int64_t i = 0; i < std::ssize(kernel.bindings); ++i) {
    bindings_.push_back(a.Load({kPointer}, a.Element(table, kPointer, Int64(i))));
  }
  for (const ir::LocalArray& array : kernel.local_arrays) {
    const int64_t rows = array.is_private ? PrivatePitch() : 1;
    array_offsets_.push_back(Allocate(rows * array.length * ItemSize(array.type)));
  }
}

int64_t Context::PrivatePitch() const {
  return group_size() == 1 ? 1 : host::PrivatePitch(kernel.workgroup_size[0]);
}

Ssa Context::Param(DType type, uint64_t offset) {
  return a.Load({type}, a.Offset(constants_, static_cast<int64_t>(offset)));
}

Ssa Context::OuterGroupId(uint64_t axis) {
  return FromEnvironment({DType::kInt64},
                         offsetof(Environment, group_id) + ((axis - 1) * sizeof(int64_t)));
}

const Home& Context::HomeOf(ir::Id id, bool has_lanes) {
  Home& home = homes_[id];
  if (home.variable.exists() || home.frame_offset >= 0) return home;
  const DType type = kernel.instructions[id].type;
  if (!has_lanes) {
    home.variable = a.Variable(Type{IsIndexType(type) ? DType::kInt64 : type});
  } else if (single_strip > 0) {
    home.variable = a.Variable(Type{type, single_strip});
  } else {
    home.frame_offset = Allocate(int64_t{group_size()} * ItemSize(type));
  }
  return home;
}

ir::Id Context::ReducedHome(ir::Id reduction) const {
  const ir::Id operand = kernel.instructions[reduction].operands[0];
  const Fact& fact = facts[operand];
  return fact.varies && !fact.is_index && fact.last_use > reduction ? operand : reduction;
}

Ssa Context::InFrame(int64_t offset) { return a.Offset({"%frame"}, offset); }

Ssa Context::NewTable(int64_t bytes, bool is_cleared) {
  const int64_t offset = Allocate(bytes);
  if (is_cleared) {
    a.AtEntry(absl::StrCat("%table", offset, " = getelementptr i8, ptr %frame, i64 ", offset));
    a.AtEntry(absl::StrCat("call void @llvm.memset.inline(ptr %table", offset, ", i8 0, i64 ",
                           bytes, ", i1 0)"));
  }
  return InFrame(offset);
}

Ssa Context::Scratch(int number) { return InFrame(number * int64_t{sizeof(CallArea::scratch[0])}); }

LoopOperand Context::InScratch(int number, const Ssa& value) {
  a.Store(value, Scratch(number));
  return {Scratch(number), ItemSize(value.type.element)};
}

void Context::Call(const host::Primitive& loop, const Ssa& out, std::span<const LoopOperand> in,
                   const Ssa& count) {
  const Ssa call = SetUpCall(out, in);
  a.Store(count, a.Offset(call, offsetof(host::Call, count)));
  a.Line("call void ", Function(reinterpret_cast<AnyFunction>(loop.run)).name, "(", call, ")");
}

void Context::Call(host::MaskedLoop loop, const Ssa& out, std::span<const LoopOperand> in,
                   int lanes, const Ssa& mask) {
  const Ssa call = SetUpCall(out, in);
  const Ssa bits = InFrame(offsetof(CallArea, mask_bits));
  a.Store(mask.exists() ? a.BitsOf(mask) : Int64(-1), bits);
  a.Store(Int64(0), InFrame(kMask + offsetof(host::Mask, first)));
  a.Store(Int64(lanes), InFrame(kMask + offsetof(host::Mask, end)));
  a.Store(bits, InFrame(kMask + offsetof(host::Mask, groups)));
  const Ssa function = Function(reinterpret_cast<AnyFunction>(loop));
  a.Line("call void ", function.name, "(", call, ", ", InFrame(kMask), ")");
}

void Context::Poll(int64_t instructions) {
  const Ssa left = a.Binary("sub", a.Load({DType::kInt64}, until_poll_), Int64(instructions));
  a.Store(left, until_poll_);
  const auto poll = [&] {
    a.Store(Int64(kInstructionsBetweenPolls), until_poll_);
    const Ssa function = FromEnvironment({kPointer}, offsetof(Environment, poll));
    const Ssa stops = a.Impure({DType::kBool}, "call zeroext i1 ", function.name, "(",
                               EnvironmentPointer(), ") cold");
    a.If(stops, [&] { a.Return(Constant({DType::kBool}, 0)); });
  };
  a.If(a.Compare("icmp slt", left, Int64(0)), poll, {}, Assembly::Odds::kUnlikely);
}

Module Context::Finish() && {
  a.Return(Constant({DType::kBool}, 1));
  const std::string header = absl::StrCat(
      "define zeroext i1 @run(ptr noalias %environment, ptr noalias align 64 %frame, i64 %first, ",
      R"(i64 %end) nounwind "no-builtins" "probe-stack"="inline-asm" )", set.attributes,
      has_scalar_code ? absl::StrCat(R"( ")", kHasScalarCode, R"(")") : "");
  return {std::move(a).Finish(header), std::move(functions_), static_cast<size_t>(frame_bytes_),
          bypasses_cache};
}

// A strip may overrun an array by all of its lanes but one. The further line keeps arrays from
// being a multiple of 4 KiB apart.
int64_t Context::Allocate(int64_t bytes) {
  constexpr int64_t kLine = host::kLineBytes;
  constexpr int64_t kSpareLines = (kMostLanes * sizeof(uint64_t) / kLine) + 1;
  const int64_t lines = ((bytes + kLine - 1) / kLine) + kSpareLines;
  return std::exchange(frame_bytes_, frame_bytes_ + (lines * kLine));
}

Ssa Context::FromEnvironment(Type type, size_t offset) {
  return a.Load(type, a.Offset(EnvironmentPointer(), static_cast<int64_t>(offset)));
}

Ssa Context::Function(AnyFunction function) {
  const auto number = std::ranges::find(functions_, function) - functions_.begin();
  if (number == std::ssize(functions_)) functions_.push_back(function);
  const Ssa table = FromEnvironment({kPointer}, offsetof(Environment, functions));
  return a.Load({kPointer}, a.Element(table, kPointer, Int64(number)));
}

Ssa Context::SetUpCall(const Ssa& out, std::span<const LoopOperand> in) {
  const Ssa call = InFrame(kCall);
  a.Store(out, a.Offset(call, offsetof(host::Call, out)));
  for (int64_t i = 0; i < std::ssize(in); ++i) {
    a.Store(in[i].pointer, a.Element(a.Offset(call, offsetof(host::Call, in)), kPointer, Int64(i)));
    a.Store(Int64(in[i].step),
            a.Element(a.Offset(call, offsetof(host::Call, step)), DType::kInt64, Int64(i)));
  }
  return call;
}

}  // namespace sw::machine
