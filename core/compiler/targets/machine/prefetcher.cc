#include "core/compiler/targets/machine/prefetcher.h"

#include <algorithm>
#include <bit>
#include <map>

#include "core/compiler/targets/machine/accesses.h"

namespace sw::machine {
namespace {

using ir::Op;

// Somewhat more than what one core reads during the latency of memory.
constexpr int64_t kLeadBytes = 4096;

}  // namespace

Prefetcher::Prefetcher(Context& context)
    : context_(context),
      parts_(1 + static_cast<int>(std::ranges::count(context.kernel.instructions, Op::kTeamReduce,
                                                     &ir::Instruction::op))) {}

void Prefetcher::BeginRegion(std::span<const ir::Id> statements, const Linear& count) {
  Assembly& a = context_.a;
  std::erase_if(streams_, [](const Stream& stream) { return stream.regions_left == 0; });
  // Of the loads from one array, as in a stencil, the foremost brings in what the others need.
  std::map<std::pair<uint64_t, int64_t>, Ssa> foremost;  // by binding and bytes for each lane
  for (const ir::Id id : statements) {
    const auto& [op, type, operands, imm] = context_[id];
    if (op != Op::kLoad || !context_.kernel.bindings[imm].streaming) continue;
    const Form& index = context_.group_values[operands[0]];
    const int64_t stride = index.stride.known().value_or(0);
    if (index.kind != Form::Kind::kAffine || stride < 1 || stride > kMostInterleaved) continue;
    const Ssa offset = ToSsa(a, Product(a, index.base, {.constant = ItemSize(type)}));
    Ssa& most = foremost[{imm, stride * ItemSize(type)}];
    most = most.exists() ? a.Intrinsic("smax", {most, offset}) : offset;
  }
  for (const auto& [key, offset] : foremost) {
    const auto [binding, lane_bytes] = key;
    const Ssa first = a.Element(context_.Binding(binding), DType::kUint8, offset);
    const Ssa bytes = ToSsa(a, Product(a, count, {.constant = lane_bytes}));
    streams_.push_back({Predict(first, bytes), {}, lane_bytes, parts_});
  }
  for (Stream& stream : streams_) {
    const Ssa bytes = ToSsa(a, Product(a, count, {.constant = stream.lane_bytes}));
    stream.start = stream.next;
    stream.next = a.Element(stream.start, DType::kUint8, a.Binary("udiv", bytes, Int64(parts_)));
    --stream.regions_left;
  }
}

// Supposes that the run of so many bytes keeps moving as it last did, and looks far enough ahead to
// cover the latency of memory: one step for a long run, and up to 64 for a short one.
Ssa Prefetcher::Predict(const Ssa& first, const Ssa& bytes) {
  Assembly& a = context_.a;
  const Ssa address = a.Cast("ptrtoint", first, {DType::kInt64});
  const Ssa history = a.LastingVariable(Int64(0));
  const Ssa last = a.Load({DType::kInt64}, history);
  a.Store(address, history);
  const Ssa step =
      a.Select(a.Compare("icmp eq", last, Int64(0)), bytes, a.Binary("sub", address, last));
  const auto zeros = [&](const Ssa& x) {
    return a.Intrinsic("ctlz", {x, Constant({DType::kBool}, 0)});
  };
  const Ssa clamped = a.Intrinsic(
      "smin", {a.Intrinsic("smax", {bytes, Int64(host::kLineBytes)}), Int64(kLeadBytes)});
  const Ssa doublings =
      a.Binary("sub", zeros(clamped), Int64(std::countl_zero(static_cast<uint64_t>(kLeadBytes))));
  return a.Element(first, DType::kUint8, a.Binary("shl", step, doublings));
}

void Prefetcher::WriteForStrip(const Linear& first, int lanes) const {
  Assembly& a = context_.a;
  for (const Stream& stream : streams_) {
    const Ssa bytes = ToSsa(a, Product(a, first, {.constant = stream.lane_bytes}));
    const Ssa start =
        a.Element(stream.start, DType::kUint8, a.Binary("udiv", bytes, Int64(parts_)));
    Prefetch(a, start, ((lanes * stream.lane_bytes) + parts_ - 1) / parts_);
  }
}

}  // namespace sw::machine
