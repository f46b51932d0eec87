#include "core/compiler/targets/host/program.h"

#include <cstring>

#include "core/compiler/targets/host/frame.h"

namespace sw::host {
namespace {

uintptr_t AddressOf(const Operand& operand, const int64_t* slots, size_t lane) {
  return static_cast<uintptr_t>(slots[operand.base]) +
         ((static_cast<uintptr_t>(slots[operand.index]) + lane) * operand.step) + operand.offset;
}

[[gnu::always_inline]] inline void SetOperands(const Pass& pass, const int64_t* slots, size_t lane,
                                               Call& call) {
  call.out = reinterpret_cast<std::byte*>(AddressOf(pass.out, slots, lane));
#pragma GCC unroll 3
  for (size_t i = 0; i < call.in.size(); ++i) {
    call.in[i] = reinterpret_cast<const std::byte*>(AddressOf(pass.in[i], slots, lane));
    call.step[i] = pass.in[i].step;
  }
}

void RunMaskedPass(const Pass& pass, int64_t* slots) {
  Call call;
  SetOperands(pass, slots, 0, call);
  pass.masked(call, {static_cast<size_t>(slots[pass.lanes.first]),
                     static_cast<size_t>(slots[pass.lanes.end]),
                     reinterpret_cast<const std::byte*>(slots + pass.lanes.groups)});
}

// Runs a pass over fewer lanes than a granule. Padded copies stand in for its exact operands.
[[gnu::noinline]] void RunTail(const Pass& pass, const int64_t* slots, size_t first, size_t lanes) {
  using Line = std::array<std::byte, kLineBytes>;
  alignas(kLineBytes) std::array<Line, 3> padded = {};
  alignas(kLineBytes) Line result;
  Call call;
  SetOperands(pass, slots, first, call);
  for (size_t i = 0; i < padded.size(); ++i) {
    if (!pass.in[i].exact) continue;
    std::memcpy(padded[i].data(), call.in[i], lanes * call.step[i]);
    call.in[i] = padded[i].data();
  }
  std::byte* out = call.out;
  if (pass.out.exact) call.out = result.data();
  call.count = pass.primitive.granule;
  pass.primitive.run(call);
  if (pass.out.exact) std::memcpy(out, result.data(), lanes * pass.out.step);
}

void RunPass(const Pass& pass, const int64_t* slots) {
  const auto first = static_cast<size_t>(slots[pass.lanes.first]);
  const size_t lanes = static_cast<size_t>(slots[pass.lanes.end]) - first;
  const size_t granule = pass.primitive.granule;
  const size_t whole = (pass.exact ? lanes : lanes + granule - 1) & ~(granule - 1);
  if (whole != 0) {
    Call call;
    SetOperands(pass, slots, first, call);
    call.count = whole;
    pass.primitive.run(call);
  }
  if (whole < lanes) RunTail(pass, slots, first + whole, lanes - whole);
}

// Polls a dispatch's stop token at a fixed interval of steps, since no cost estimate can tell how
// long a loop will run.
class StepCounter {
 public:
  StepCounter(const Program& program, const sw_host_dispatch& dispatch)
      : program_(program), dispatch_(dispatch) {}

  bool StopsAfter(size_t steps) { return (left_ -= static_cast<int64_t>(steps)) < 0 && Poll(); }
  int64_t steps() const { return earlier_ + program_.steps_between_polls - left_; }

 private:
  [[gnu::noinline]] bool Poll() {
    earlier_ += program_.steps_between_polls - left_;
    left_ = program_.steps_between_polls;
    return PollFromKernel(dispatch_);
  }

  const Program& program_;
  const sw_host_dispatch& dispatch_;
  int64_t left_ = program_.steps_between_polls;
  int64_t earlier_ = 0;  // the steps before the last poll
};

// False if it was stopped.
bool RunSteps(const Program& program, size_t begin, size_t end, int64_t* slots,
              StepCounter& counter) {
  const Step* steps = program.steps.data();
  const Pass* passes = program.passes.data();
  for (size_t next = begin; next != end;) {
    const Step& step = steps[next++];
    // These branches predict better than the indirect jump of a switch.
    if (step.kind == Step::Kind::kMulAdd) {
      slots[step.out] = static_cast<int64_t>(
          (static_cast<uint64_t>(slots[step.a]) * slots[step.b]) + slots[step.c]);
    } else if (step.kind == Step::Kind::kPass) {
      RunPass(passes[step.out], slots);
    } else if (step.kind == Step::Kind::kScalar) {
      slots[step.out] = step.function(slots[step.a], slots[step.b], slots[step.c]);
    } else if (step.kind == Step::Kind::kMaskedPass) {
      RunMaskedPass(passes[step.out], slots);
    } else if (slots[step.a] == 0) {
      if (step.out < next && counter.StopsAfter(next - step.out)) return false;
      next = step.out;
    }
  }
  return !counter.StopsAfter(end - begin);
}

void SetGroupId(const sw_host_dispatch& dispatch, uint64_t group, int64_t* id) {
  for (int axis = 0; group != 0 && axis < 3; ++axis) {
    id[axis] = static_cast<int64_t>(group % dispatch.workgroup_count[axis]);
    group /= dispatch.workgroup_count[axis];
  }
}

void IncrementGroupId(const sw_host_dispatch& dispatch, int64_t* id) {
  for (int axis = 0; axis < 3 && ++id[axis] == dispatch.workgroup_count[axis]; ++axis) id[axis] = 0;
}

}  // namespace

Progress RunProgram(const Program& program, const sw_host_dispatch& dispatch, uint64_t first,
                    uint64_t count, int64_t most_steps) {
  const size_t slot_bytes = program.initial_slots.size() * sizeof(int64_t);
  std::byte* frame = ReserveFrame(program.slots_offset + slot_bytes);
  if (frame == nullptr) return {SW_OUT_OF_MEMORY};

  auto* slots = static_cast<int64_t*>(
      std::memcpy(frame + program.slots_offset, program.initial_slots.data(), slot_bytes));
  slots[kFrameSlot] = reinterpret_cast<intptr_t>(frame);
  slots[kConstantsSlot] = reinterpret_cast<intptr_t>(dispatch.constants);
  slots[kSlotsSlot] = reinterpret_cast<intptr_t>(slots);
  int64_t* memory = slots + kMemorySlots;
  for (uint32_t i = 0; i < program.binding_count; ++i) {
    *memory++ = reinterpret_cast<intptr_t>(dispatch.bindings[i]);
  }
  for (const size_t offset : program.array_offsets) {
    *memory++ = reinterpret_cast<intptr_t>(frame + offset);
  }
  SetGroupId(dispatch, first, slots + kGroupIdSlots);

  StepCounter counter(program, dispatch);
  bool goes_on = RunSteps(program, 0, program.body, slots, counter);
  uint64_t done = 0;
  for (; goes_on && done < count && (done == 0 || counter.steps() < most_steps); ++done) {
    goes_on = RunSteps(program, program.body, program.steps.size(), slots, counter);
    IncrementGroupId(dispatch, slots + kGroupIdSlots);
  }
  return {goes_on ? SW_OK : SW_INTERRUPTED, done, counter.steps()};
}

}  // namespace sw::host
