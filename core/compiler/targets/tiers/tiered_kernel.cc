// The host target. A kernel starts in the interpreter (host/), which needs no compilation. Once it
// has done some work there, a background thread turns it into machine code (machine/). Both tiers
// give the same bits, but for those of NaNs, so a dispatch may change over between two workgroups.

#include <algorithm>
#include <atomic>
#include <memory>

#include "core/base/interrupt.h"
#include "core/base/log.h"
#include "core/base/platform.h"
#include "core/base/timeline.h"
#include "core/compiler/ir/hints.h"
#include "core/compiler/targets/host/program.h"
#include "core/compiler/targets/target.h"
#include "core/compiler/targets/tiers/background.h"
#include "core/compiler/targets/tiers/code_maker.h"
#include "core/device/kernel_store.h"

namespace sw::tiers {
namespace {

// The interpreter's steps after which a kernel is hot. They take about a twentieth of the time that
// LLVM will, which grows with the kernel.
int64_t StepsToGetHot(const ir::Kernel& kernel) {
  constexpr int64_t kStepsForSmallKernel = 1 << 14;
  constexpr int64_t kSmallKernel = 64;
  constexpr int64_t kUsualLanes = 1024;
  const int64_t size = 1 + (std::ssize(kernel.instructions) / kSmallKernel);
  return kStepsForSmallKernel * size / std::max<int64_t>(kernel.workgroup_size[0] / kUsualLanes, 1);
}

bool HasOpenEndedLoop(const ir::Kernel& kernel) {
  return std::ranges::any_of(kernel.instructions, [](const ir::Instruction& instruction) {
    return instruction.op == ir::Op::kLoop && instruction.imm == ir::kOpenEnded;
  });
}

class TieredKernel : public std::enable_shared_from_this<TieredKernel> {
 public:
  TieredKernel(ir::Kernel kernel, std::string_view name, Mode mode)
      : kernel_(std::move(kernel)),
        name_(name),
        program_(host::MakeProgram(kernel_)),
        hot_steps_(StepsToGetHot(kernel_)),
        is_forced_(mode == Mode::kAlways),
        waits_(mode == Mode::kAlways || HasOpenEndedLoop(kernel_)),
        is_settled_(mode == Mode::kOff) {}

  sw_code Run(const sw_host_dispatch& dispatch, uint64_t first, uint64_t count) {
    if (waits_.load(std::memory_order_relaxed) && !AwaitCode(dispatch)) return SW_INTERRUPTED;
    while (!is_settled_.load(std::memory_order_acquire)) {
      const auto [code, groups, steps] = RunProgram(program_, dispatch, first, count, hot_steps_);
      Warm(steps);
      if (code != SW_OK || groups == count) return code;
      first += groups;
      count -= groups;
    }
    if (code_) return code_->Run(dispatch, first, count);
    return has_failed_ ? SW_INTERNAL : RunProgram(program_, dispatch, first, count).code;
  }

 private:
  // Threads may lose each other's counts, which is cheaper than an atomic addition.
  void Warm(int64_t steps) {
    const int64_t heat = heat_.load(std::memory_order_relaxed) + steps;
    heat_.store(heat, std::memory_order_relaxed);
    if (heat >= hot_steps_) Request(/*is_urgent=*/false);
  }

  // False if the dispatch was stopped. The wait has a limit because the compiler may need a lock
  // that the caller holds, such as the dynamic loader's in a library's constructor.
  bool AwaitCode(const sw_host_dispatch& dispatch) {
    constexpr std::chrono::milliseconds kInterval(10);
    constexpr int kMostIntervals = 3000;
    const auto is_settled = [&] { return is_settled_.load(); };
    for (int i = 0; i < kMostIntervals && !is_settled(); ++i) {
      Request(/*is_urgent=*/true);
      if (AwaitBackground(is_settled, kInterval)) break;
      if (IsStopped(StopTokenOf(dispatch), StopSource::kLong)) return false;
    }
    waits_ = false;
    return true;
  }

  // A forked child has lost its parent's jobs, and so asks again.
  void Request(bool is_urgent) noexcept {
    const int64_t generation = ForkGeneration();
    if (requested_in_.load(std::memory_order_relaxed) == generation ||
        requested_in_.exchange(generation) == generation) {
      return;
    }
    try {
      const std::optional<machine::InstructionSet> set = machine::CurrentInstructionSet();
      if (set && Obstacle().empty()) return RunInBackground(MakeJob(*set), is_urgent);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it stays interpreted
    }
    is_settled_ = true;
  }

  // The job reads no setting, since the environment may change under another thread.
  Job MakeJob(machine::InstructionSet set) {
    struct Outcome {
      Made made;
      int64_t start = 0;
      int64_t end = 0;
    };
    const auto outcome = std::make_shared<Outcome>();
    auto work = [weak = weak_from_this(), outcome, set = std::move(set),
                 folder = KernelStoreFolder()] {
      const std::shared_ptr<TieredKernel> self = weak.lock();
      if (!self || self->is_settled_) return;
      outcome->start = timeline::Now();
      try {
        outcome->made = MakeMachineCode(self->kernel_, set, folder);
        self->code_ = std::move(outcome->made.code);
        self->has_failed_ = self->is_forced_ && outcome->made.is_fault;
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it stays interpreted
      }
      outcome->end = timeline::Now();
      self->is_settled_ = true;
    };
    auto report = [outcome, dumps = IsDumping(), name = "machine code of " + name_] {
      const auto& [made, start, end] = *outcome;
      if (start == 0) return;
      if (timeline::IsOn()) {
        timeline::Record({.category = made.is_loaded ? "load" : "compile", .name = name}, start,
                         end);
      }
      if (dumps) Log(SW_LOG_INFO, ("dump: llvm\n" + made.assembly + made.refusal).c_str());
    };
    return {std::move(work), std::move(report)};
  }

  const ir::Kernel kernel_;
  const std::string name_;
  const host::Program program_;
  const int64_t hot_steps_;
  const bool is_forced_;
  std::atomic<bool> waits_;  // whether a dispatch waits for the code, and does not start without it
  std::atomic<bool> is_settled_;  // whether `code_` is what it will stay
  std::unique_ptr<const machine::MachineCode> code_;
  bool has_failed_ = false;  // A forced tier must not pass for the other.
  std::atomic<int64_t> heat_ = 0;
  std::atomic<int64_t> requested_in_ = -1;  // the fork generation
};

sw_code SW_CALL RunTiered(void* context, const sw_host_dispatch* dispatch, uint64_t first,
                          uint64_t count) {
  return static_cast<TieredKernel*>(context)->Run(*dispatch, first, count);
}

}  // namespace
}  // namespace sw::tiers

namespace sw {

sw_code RunOnHost(const void* context, const sw_host_dispatch& dispatch, uint64_t first,
                  uint64_t count) {
  return tiers::RunTiered(const_cast<void*>(context), &dispatch, first, count);
}

TargetCode CompileForHost(const ir::Kernel& kernel, const TargetFeatures& features) {
  auto tiered = std::make_shared<tiers::TieredKernel>(host::Flatten(kernel), features.kernel_name,
                                                      tiers::CurrentMode());
  const sw_host_function function = {tiers::RunTiered, tiered.get()};
  return {std::string(reinterpret_cast<const char*>(&function), sizeof function),
          std::move(tiered)};
}

}  // namespace sw
