// A finished trace and its plans: all that a fused function keeps for one signature, or a program
// for all.
#pragma once

#include "core/base/cache.h"
#include "core/function/function.h"
#include "core/function/trace.h"

namespace sw {

// What one call gives a program.
struct Inputs {
  explicit Inputs(const Queue* queue) : device(queue) {}

  const View& AddArray(View& view) {
    CheckConcrete(view);
    device.Require(view.device());
    arrays.push_back(&view);
    return view;
  }

  DeviceChoice device;
  Views arrays;
  Floats floats;
  Dims sizes;
};

class Traced : public Cached {
 public:
  // Ends the trace. Past `plans_kept` plans, the least recently used go.
  Traced(Trace& trace, std::span<const Slot> results, size_t plans_kept);

  uint64_t bytes() const override;
  const Device* trimmed_with() const override { return device_; }
  const program::Program& program() const { return program_; }
  // Of the arrays that only traces keep alive.
  void set_captured_bytes(uint64_t bytes) { captured_bytes_ = bytes; }

  // The inputs must fit the trace. `on_new_plan` is called if this has had to make one.
  Results Run(const Call& call, Inputs& inputs, const char* caller,
              absl::FunctionRef<void()> on_new_plan);
  std::vector<KernelText> Explain(const Call& call, Inputs& inputs) const;

 private:
  class BoundCall;

  Results FillIn(Results values) const;

  program::Program program_;
  std::vector<std::string> size_names_;
  bool writes_;
  uint64_t program_bytes_;
  Device* device_;  // null if the call chooses it
  // What the body returned, with a placeholder wherever an output of the program goes.
  std::vector<Slot> results_;
  std::vector<size_t> first_of_result_;  // where each result's own outputs begin
  Cache plans_;
  std::atomic<uint64_t> captured_bytes_ = 0;
};

// Fails if the lists nest too deeply or hold too much.
void CheckSlots(std::span<const Slot> slots);
// A copy of a slot and of the lists within it, with everything else replaced.
Slot MapLeaves(const Slot& slot, absl::FunctionRef<Slot(const Slot&)> replace);

// Calls a body of the C interface.
Ref<List> CallBody(sw_function_body body, void* user_data, std::span<const Slot> arguments);
// Ends a call within another trace: records the writes of its results to its destinations.
Results RecordDestinations(const Call& call, Results results, Trace& trace);

}  // namespace sw
