#include "core/function/traced.h"

#include <algorithm>

#include "core/base/status.h"
#include "core/compiler/codegen/fit_workgroups.h"
#include "core/device/device.h"

namespace sw {
namespace {

// Of lists within arguments and results, and of fused functions that call each other.
constexpr int kMostNesting = 64;
// In all those lists. One that is held twice counts twice, so a few lists can make very many.
constexpr size_t kMostSlots = 250'000;

void CheckNesting(int depth) {
  if (depth > kMostNesting)
    Fail(SW_INVALID_ARGUMENT, "nesting exceeds the limit of ", kMostNesting);
}

// `count` is of the slots seen so far.
void CountSlots(std::span<const Slot> slots, size_t& count, int depth = 0) {
  CheckNesting(depth);
  count += slots.size();
  if (count > kMostSlots) {
    Fail(SW_INVALID_ARGUMENT, "the arguments or results exceed the limit of ", kMostSlots,
         " values");
  }
  for (const Slot& slot : slots) {
    if (const List* list = ObjectIn<List>(slot)) CountSlots(list->slots(), count, depth + 1);
  }
}

void CheckDestinations(const Call& call, std::span<const Slot> results) {
  if (call.destinations.size() > results.size()) {
    Fail(SW_INVALID_ARGUMENT, "has ", results.size(), " results, but ", call.destinations.size(),
         " destinations");
  }
  for (size_t i = 0; i < call.destinations.size(); ++i) {
    if (call.destination(i) != nullptr && ObjectIn<View>(results[i]) == nullptr) {
      Fail(SW_WRONG_TYPE, "result ", i, " has a destination, but is ",
           DescribeKind(KindOf(results[i])));
    }
  }
}

}  // namespace

// A trace with the arrays of one call: the arguments, then those it captured, then destinations.
class Traced::BoundCall {
 public:
  struct Built {
    Graph graph;
    std::vector<Tensor> externals;
    std::vector<Operand> results;
  };

  // Adds the further arrays to the inputs.
  BoundCall(const Call& call, const Traced& traced, Inputs& inputs)
      : call_(call), traced_(traced), inputs_(inputs) {
    if (traced.device_ != nullptr) inputs.device.Require(*traced.device_);
    for (const program::Capture& capture : traced.program_.captured) {
      inputs.arrays.push_back(capture.remake ? remade_.emplace_back(capture.remake()).get()
                                             : capture.view.get());
    }
    for (const int64_t size : inputs.sizes) key_.Add(size);
    key_.Add(std::ssize(call.destinations));
    for (size_t i = 0; i < call.destinations.size(); ++i) {
      View* view = call.destination(i);
      view == nullptr ? key_.Add(0) : key_.AddType(inputs.AddArray(*view));
    }
    for (const View* view : inputs.arrays) key_.AddLayout(*view);
    if (traced.writes_ || !call.destinations.empty()) aliases_ = FindAliases(inputs.arrays);
    key_.Add(aliases_);
    device_ = &inputs.device.Resolve();
    key_.AddPointer(device_);
  }

  Device& device() const { return *device_; }
  // Of its plan among those of the trace.
  const Key& key() const { return key_; }

  Built MakeGraph(const DeviceTraits& traits) const {
    Built built{Graph(traits, static_cast<int>(inputs_.floats.size()))};
    built.externals = AddExternals(built.graph, inputs_.arrays, aliases_);
    try {
      built.results = AddToGraph(traced_.program_, built.graph, built.externals, inputs_.sizes);
    } catch (const Error& error) {
      const bool is_about_sizes = error.code() == SW_INVALID_ARGUMENT ||
                                  error.code() == SW_OUT_OF_RANGE || error.code() == SW_OVERFLOW;
      if (inputs_.sizes.empty() || !is_about_sizes) throw;
      Fail(SW_INVALID_ARGUMENT, "cannot run with ", SizesText(traced_.size_names_, inputs_.sizes),
           ": ", error.what());
    }
    WriteDestinations(built);
    return built;
  }

 private:
  // The destinations, as many as are not null, are the last of the externals.
  void WriteDestinations(Built& built) const {
    std::vector<Operand*> written;
    for (size_t i = 0; i < call_.destinations.size(); ++i) {
      if (call_.destination(i) == nullptr) continue;
      written.push_back(&built.results[traced_.first_of_result_[i]]);
    }
    for (Operand* result : written) *result = Snapshot(built.graph, *result);
    const std::span<const Tensor> destinations = std::span(built.externals).last(written.size());
    for (size_t i = 0; i < written.size(); ++i) {
      AssignResult(built.graph, destinations[i], *written[i], /*may_broadcast=*/false);
      *written[i] = destinations[i];
    }
  }

  const Call& call_;
  const Traced& traced_;
  const Inputs& inputs_;
  std::vector<Ref<View>> remade_;
  Key key_;
  Aliases aliases_;
  Device* device_;
};

Traced::Traced(Trace& trace, std::span<const Slot> results, size_t plans_kept)
    : size_names_(trace.size_names()), plans_({.entries = plans_kept, .bytes = 128 << 20}) {
  CheckSlots(results);
  std::vector<program::ValueId> outputs;
  for (const Slot& result : results) {
    first_of_result_.push_back(outputs.size());
    results_.push_back(MapLeaves(result, [&](const Slot& slot) -> Slot {
      View* view = ObjectIn<View>(slot);
      if (view == nullptr) return slot;
      outputs.push_back(trace.ValueOf(*view));
      // A captured array must be held by the program alone, or it would seem to be the caller's.
      return Ref<Object>(
          MakeRef<View>(Placeholder{}, view->device(), view->dtype(), view->layout(), true));
    }));
  }
  device_ = trace.device().chosen();
  program_ = std::move(trace).Finish(std::move(outputs));
  if (program_.is_exported && program_.captured.empty()) device_ = nullptr;
  writes_ = program_.Writes();
  program_bytes_ = program_.Bytes();
}

uint64_t Traced::bytes() const {
  return sizeof(*this) + program_bytes_ + (program_.outputs.size() * sizeof(View)) +
         captured_bytes_ + plans_.bytes();
}

Results Traced::Run(const Call& call, Inputs& inputs, const char* caller,
                    absl::FunctionRef<void()> on_new_plan) {
  CheckDestinations(call, results_);
  const BoundCall bound(call, *this, inputs);
  bool is_new = false;
  const Ref<Plan> plan = plans_.GetOrMake<Plan>(bound.key().bytes(), [&] {
    is_new = true;
    return WithFittingWorkgroups(bound.device().traits(), [&](const DeviceTraits& traits) {
      BoundCall::Built built = bound.MakeGraph(traits);
      return MakeRef<Plan>(bound.device(), built.graph, built.externals, std::move(built.results));
    });
  });
  if (is_new) on_new_plan();
  return FillIn(plan->Run(StreamFor(bound.device(), call.queue), inputs.arrays,
                          std::move(inputs.floats), caller));
}

std::vector<KernelText> Traced::Explain(const Call& call, Inputs& inputs) const {
  const BoundCall bound(call, *this, inputs);
  BoundCall::Built built = bound.MakeGraph(bound.device().traits());
  return ExplainPlan(bound.device(), built.graph, built.results);
}

Results Traced::FillIn(Results values) const {
  if (std::ranges::all_of(results_, ObjectIn<View>)) return values;
  const Slot* next = values.data();
  const auto fill_in = [&](const Slot& slot) {
    return ObjectIn<View>(slot) == nullptr ? slot : *next++;
  };
  Results results;
  for (const Slot& result : results_) results.push_back(MapLeaves(result, fill_in));
  return results;
}

void CheckSlots(std::span<const Slot> slots) {
  size_t count = 0;
  CountSlots(slots, count);
}

Slot MapLeaves(const Slot& slot, absl::FunctionRef<Slot(const Slot&)> replace) {
  const List* list = ObjectIn<List>(slot);
  if (list == nullptr) return replace(slot);
  Ref<List> copy = MakeRef<List>();
  for (const Slot& item : list->slots()) copy->Append(MapLeaves(item, replace));
  return Ref<Object>(std::move(copy));
}

Ref<List> CallBody(sw_function_body body, void* user_data, std::span<const Slot> arguments) {
  thread_local int depth = 0;
  CheckNesting(depth);
  const Ref<List> list = MakeRef<List>();
  for (const Slot& argument : arguments) list->Append(argument);
  Ref<List> results = MakeRef<List>();
  ++depth;
  sw_status* status =
      body(user_data, ToHandle<sw_list>(list.get()), ToHandle<sw_list>(results.get()));
  --depth;
  ThrowIfFailed(status);
  return results;
}

Results RecordDestinations(const Call& call, Results results, Trace& trace) {
  CheckDestinations(call, results);
  std::vector<std::pair<size_t, Ref<View>>> snapshots;
  for (size_t i = 0; i < call.destinations.size(); ++i) {
    if (call.destination(i) == nullptr) continue;
    snapshots.emplace_back(i, trace.RecordSnapshot(*ObjectIn<View>(results[i])));
  }
  for (const auto& [i, snapshot] : snapshots) {
    trace.RecordAssignment(*call.destination(i), *snapshot);
    results[i] = call.destinations[i];
  }
  return results;
}

}  // namespace sw
