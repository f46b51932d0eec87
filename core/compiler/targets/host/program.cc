#include "core/compiler/targets/host/program.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "core/compiler/targets/host/frame.h"
#include "hwy/cache_control.h"

namespace sw::host {
namespace {

uintptr_t AddressOf(const Operand& operand, const int64_t* slots, size_t lane = 0) {
  return static_cast<uintptr_t>(slots[operand.base]) +
         ((static_cast<uintptr_t>(slots[operand.index]) + lane) * operand.step) + operand.offset;
}

using Line = std::array<std::byte, kLineBytes>;

// Calls are changed in place. A copy would wait for its fields to leave the store buffer, behind
// the stores of the last pass.
void Advance(const Pass& pass, Call& call, size_t lanes) {
  call.out += lanes * pass.out.step;
  for (size_t i = 0; i < call.in.size(); ++i) call.in[i] += lanes * pass.in[i].step;
}

// Writes part of a cache line whose neighbours get non-temporal stores. A plain store would have to
// fetch the line.
void WriteAround(std::byte* out, const std::byte* in, size_t bytes) {
#ifdef __SSE2__
  if (((reinterpret_cast<uintptr_t>(out) | bytes) % sizeof(int)) == 0) {
    for (size_t i = 0; i < bytes; i += sizeof(int)) {
      int word;
      std::memcpy(&word, in + i, sizeof word);
      _mm_stream_si32(reinterpret_cast<int*>(out + i), word);
    }
    return;
  }
#endif
  std::memcpy(out, in, bytes);
}

// Computes the granule at the start of `call`, but writes only its lanes from `begin` to `end`.
void RunPartial(const Pass& pass, Call& call, size_t begin, size_t end) {
  alignas(kLineBytes) Line result;
  std::byte* out = std::exchange(call.out, result.data());
  call.count = pass.primitive.granule;
  call.streaming = false;
  pass.primitive.run(call);
  call.out = out;
  const size_t offset = begin * pass.out.step;
  const size_t bytes = (end - begin) * pass.out.step;
  if (call.bypass_cache) {
    WriteAround(out + offset, result.data() + offset, bytes);
  } else {
    std::memcpy(out + offset, result.data() + offset, bytes);
  }
}

// Runs a pass over fewer lanes than a granule, for which inputs in memory must be padded.
void RunShort(const Pass& pass, Call& call, size_t lanes) {
  alignas(kLineBytes) std::array<Line, 3> padded;
  for (size_t i = 0; i < padded.size(); ++i) {
    if (!pass.in[i].exact) continue;
    padded[i] = {};
    std::memcpy(padded[i].data(), call.in[i], lanes * call.step[i]);
    call.in[i] = padded[i].data();
  }
  if (pass.out.exact) return RunPartial(pass, call, 0, lanes);
  call.count = pass.primitive.granule;
  pass.primitive.run(call);
}

// Expects the next block to be as far from this one as this one is from the last. That holds along
// a row as well as down a column.
const std::byte* PredictNext(const Prefetch& prefetch, int64_t* slots, size_t lanes) {
  const uintptr_t address = AddressOf(prefetch.operand, slots);
  const auto previous = static_cast<uintptr_t>(slots[prefetch.previous_address]);
  slots[prefetch.previous_address] = static_cast<int64_t>(address);
  const uintptr_t distance = previous == 0 ? lanes * prefetch.operand.step : address - previous;
  return reinterpret_cast<const std::byte*>(address + distance);
}

// Runs the lanes before the output's first whole line if need be, and returns how many are left.
size_t StartStreaming(const Pass& pass, int64_t* slots, Call& call, size_t lanes) {
  call.prefetch.fill(call.in[0]);  // a loop always prefetches as many arrays as it can
  for (size_t i = 0; i < pass.prefetch_count; ++i) {
    call.prefetch[i] = PredictNext(pass.prefetches[i], slots, lanes);
  }
  // Bypassing the cache pays only for whole lines that were not just read.
  constexpr size_t kMinBytes = 8 * kLineBytes;
  call.bypass_cache = pass.bypass_cache && lanes * pass.out.step >= kMinBytes &&
                      std::ranges::find(call.in, call.out) == call.in.end();
  const size_t head_bytes = (0 - reinterpret_cast<uintptr_t>(call.out)) % kLineBytes;
  if (call.bypass_cache && head_bytes != 0) {
    const size_t head = head_bytes >> std::countr_zero(pass.out.step);
    RunPartial(pass, call, 0, head);
    Advance(pass, call, head);
    lanes -= head;
  }
  call.streaming = true;
  return lanes;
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

void RunPass(const Pass& pass, int64_t* slots) {
  Call call;
  const auto first = static_cast<size_t>(slots[pass.lanes.first]);
  SetOperands(pass, slots, first, call);
  call.streaming = call.bypass_cache = false;
  size_t lanes = static_cast<size_t>(slots[pass.lanes.end]) - first;
  if (pass.bypass_cache || pass.prefetch_count != 0)
    lanes = StartStreaming(pass, slots, call, lanes);

  const size_t granule = pass.primitive.granule;
  call.count = (pass.exact ? lanes : lanes + granule - 1) & ~(granule - 1);
  if (call.count == 0) {
    if (lanes != 0) RunShort(pass, call, lanes);
    return;
  }
  pass.primitive.run(call);
  if (call.count < lanes) {
    // Stepping back keeps the last granule within the active lanes.
    Advance(pass, call, lanes - granule);
    RunPartial(pass, call, call.count + granule - lanes, granule);
  }
}

// Most passes are of this kind, and short ones spend much of their time finding their operands.
[[gnu::always_inline]] inline void RunFramePass(const Pass& pass, std::byte* frame,
                                                int64_t* slots) {
  const auto first = static_cast<size_t>(slots[pass.lanes.first]);
  const size_t lanes = static_cast<size_t>(slots[pass.lanes.end]) - first;
  if (lanes == 0) return;
  Call call;
  call.count = (lanes + pass.primitive.granule - 1) & ~(size_t{pass.primitive.granule} - 1);
  if (pass.exact && call.count != lanes) return RunPass(pass, slots);
  call.out = frame + pass.out.offset + (first * pass.out.step);
#pragma GCC unroll 3
  for (size_t i = 0; i < call.in.size(); ++i) {
    call.in[i] = frame + pass.in[i].offset + (first * pass.in[i].step);
    call.step[i] = pass.in[i].step;
  }
  call.streaming = call.bypass_cache = false;
  pass.primitive.run(call);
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
  auto* frame = reinterpret_cast<std::byte*>(slots[kFrameSlot]);
  for (size_t next = begin; next != end;) {
    const Step& step = steps[next++];
    // These branches predict better than the indirect jump of a switch.
    if (step.kind == Step::Kind::kMulAdd) {
      slots[step.out] = static_cast<int64_t>(
          (static_cast<uint64_t>(slots[step.a]) * slots[step.b]) + slots[step.c]);
    } else if (step.kind == Step::Kind::kFramePass) {
      RunFramePass(passes[step.out], frame, slots);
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
  // Non-temporal stores are not ordered with the release that publishes them, so they need a fence.
  if (program.bypasses_cache) hwy::FlushStream();
  return {goes_on ? SW_OK : SW_INTERRUPTED, done, counter.steps()};
}

}  // namespace sw::host
