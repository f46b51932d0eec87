// A plan is a graph compiled for arrays of fixed layouts: its launches, in order, and the placement
// of their temporaries in memory (arena.h). It is cached, and each run only allocates the blocks,
// fills in the run-time floats and enqueues commands. For `softmax(x), x @ w + x @ w`:
//
//   launch max, subtract, exp, sum, divide: s0 -> s6
//   launch matmul: s0 s1 -> s7
//   launch add: s7 -> s8
//   s6: 131072 bytes at 0 in block 0
//   s7: 2048 bytes at 0 in block 2
//   s8: 2048 bytes at 0 in block 1
#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <vector>

#include "core/base/cache.h"
#include "core/compiler/codegen/dispatch.h"
#include "core/device/command.h"
#include "core/list.h"
#include "core/memory/view.h"
#include "core/plan/arena.h"
#include "core/plan/flow.h"

namespace sw {

using Views = absl::InlinedVector<View*, 6>;
using Floats = absl::InlinedVector<double, 4>;
using Results = absl::InlinedVector<Slot, 2>;

// A kernel as sw_function_explain shows it.
struct KernelText {
  std::string name;
  std::string summary;
  std::string ir;
  std::string code;
  bool is_spirv = false;  // and so not text yet
};

// The kernels of the plan that the same arguments would make.
std::vector<KernelText> ExplainPlan(Device& device, Graph& graph, std::span<const Operand> results);

class Plan : public Cached {
 public:
  // `externals` are the tensors of the caller's arrays, whose storages come first in the graph.
  Plan(Device& device, Graph& graph, std::span<const Tensor> externals,
       std::vector<Operand> results);
  ~Plan() override;

  // Enqueues the launches, but only if all of their memory could be allocated; a plan with
  // control flow enqueues them as it goes. `caller` is named in the error of a check that fails
  // only after this has returned.
  Results Run(Stream& stream, std::span<View* const> externals, std::span<const double> floats,
              const char* caller) const;

  uint64_t bytes() const override { return bytes_; }
  const Device* trimmed_with() const override { return &device_; }

 private:
  using Binding = Dispatch::Binding;

  struct Launch {
    Ref<Executable> executable;
    std::vector<Binding> bindings;
    Constants constants;
    std::vector<FloatConstant> floats;
    bool spills_constants;
    DType index_type;
    int64_t group_count;
    double group_cost;
    std::shared_ptr<const NativeLaunch> native;
    std::shared_ptr<const std::string> name;
  };

  struct PlannedCheck {
    std::shared_ptr<const Check> check;
    size_t launches_before;
    // The storages to mark as failed if the check fails. See FindSpoiled.
    std::vector<int> spoiled;
  };
  struct Temporary {
    uint64_t bytes = 0;
    MemoryLayout::Placement placement{-1, 0};  // in no block if it is unused, or see flow.h
  };

  struct Output {
    Operand value;
    int same_as_external = -1;
  };

  class Execution;
  class FlowExecution;
  class Recorder;
  class Replays;
  class StepRecorder;

  Results RunLaunches(Execution& execution) const;
  Results RunFlow(Stream& stream, Execution& execution, std::span<double> floats) const;
  void EndBlock(std::shared_ptr<const Control> control);
  std::vector<Flow::Use> UsesByBlock() const;
  void AddLaunch(Dispatch dispatch);
  void AddOutputs(std::span<const Tensor> externals, std::vector<Operand> results);
  std::vector<int> ResultStorages() const;
  void FindSpoiled();
  std::vector<std::optional<Lifetime>> FindLifetimes(const Graph& graph) const;
  void PlaceTemporaries(const Graph& graph);
  uint64_t OwnBytes() const;
  std::string ToText() const;
  // Notes that launches are about to run, and returns their recordings (replay.h). Those are null
  // the first time, and for a plan that is too short to gain.
  const Replays* NoteRun() const;
  // Whether the launches may go straight to the driver; see run_direct.cc.
  bool CanRunDirectly() const;

  Device& device_;
  int external_count_;
  std::vector<ScalarStep> scalar_steps_;
  std::vector<Launch> launches_;
  std::vector<PlannedCheck> checks_;
  Flow flow_;  // empty unless there are loops or choices
  std::vector<Output> outputs_;
  std::vector<Temporary> temporaries_;  // by storage
  std::vector<MemoryLayout::Block> blocks_;
  uint64_t bytes_ = 0;
  bool can_run_directly_ = false;
  std::vector<int> alias_sets_;  // by external storage; see Graph::AliasSetOf
  mutable std::atomic<bool> has_run_ = false;
  mutable std::atomic<const Replays*> replays_ = nullptr;  // owned
};

}  // namespace sw
