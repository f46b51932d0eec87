// Fused functions: a trace for each signature, and a plan for each trace and set of layouts.

#include <bit>

#include "core/base/cache.h"
#include "core/base/object.h"
#include "core/base/status.h"
#include "core/compiler/codegen/fit_workgroups.h"
#include "core/device/device.h"
#include "core/function/captures.h"
#include "core/function/function.h"
#include "core/function/trace.h"

namespace sw {
namespace {

// Of lists within arguments and results, and of fused functions that call each other.
constexpr int kMostNesting = 64;
// In all those lists. One that is held twice counts twice, so a few lists can make very many.
constexpr size_t kMostSlots = 250'000;
constexpr Cache::Limits kTracesKept = {.entries = 256, .bytes = 256 << 20};
constexpr Cache::Limits kPlansKept = {.entries = 32, .bytes = 128 << 20};

void CheckNesting(int depth) {
  if (depth > kMostNesting)
    Fail(SW_INVALID_ARGUMENT, "nesting exceeds the limit of ", kMostNesting);
}

// `count` is of the slots seen so far.
void CheckSize(std::span<const Slot> slots, size_t& count, int depth = 0) {
  CheckNesting(depth);
  count += slots.size();
  if (count > kMostSlots) {
    Fail(SW_INVALID_ARGUMENT, "the arguments or results exceed the limit of ", kMostSlots,
         " values");
  }
  for (const Slot& slot : slots) {
    if (const List* list = ObjectIn<List>(slot)) CheckSize(list->slots(), count, depth + 1);
  }
}

// A copy of a slot and of the lists within it, with everything else replaced.
Slot MapLeaves(const Slot& slot, const std::function<Slot(const Slot&)>& replace) {
  const List* list = ObjectIn<List>(slot);
  if (list == nullptr) return replace(slot);
  Ref<List> copy = MakeRef<List>();
  for (const Slot& item : list->slots()) copy->Append(MapLeaves(item, replace));
  return Ref<Object>(std::move(copy));
}

// The arguments of one call.
struct Signature {
  explicit Signature(const Call& call) : device(call.queue) {
    size_t count = 0;
    CheckSize(call.arguments, count);
    Add(call.arguments);
    key.AddPointer(device.chosen());
  }

  void Add(std::span<const Slot> slots) {
    key.Add(std::ssize(slots));
    for (const Slot& slot : slots) {
      key.Add(KindOf(slot));
      if (const List* list = ObjectIn<List>(slot)) {
        Add(list->slots());
      } else {
        AddLeaf(slot);
      }
    }
  }

  void AddLeaf(const Slot& slot) {
    switch (KindOf(slot)) {
      case SW_KIND_NULL: return;
      case SW_KIND_BOOL: return key.Add(std::get<bool>(slot) ? 1 : 0);
      case SW_KIND_INT64: return key.Add(std::get<int64_t>(slot));
      case SW_KIND_UINT64: return key.Add(static_cast<int64_t>(std::get<uint64_t>(slot)));
      case SW_KIND_FLOAT64: return floats.push_back(std::get<double>(slot));
      case SW_KIND_COMPLEX: return key.Add(std::get<Complex>(slot));
      case SW_KIND_STRING: return key.Add(std::get<std::string>(slot));
      case SW_KIND_DTYPE: return key.Add(static_cast<int64_t>(std::get<DType>(slot)));
      case SW_KIND_DEVICE: return key.AddPointer(ObjectIn<Device>(slot));
      case SW_KIND_VIEW: return key.AddType(AddArray(*ObjectIn<View>(slot)));
      default: Fail(SW_WRONG_TYPE, "a fused function cannot take ", DescribeKind(KindOf(slot)));
    }
  }

  const View& AddArray(View& view) {
    CheckConcrete(view);
    device.Require(view.device());
    arrays.push_back(&view);
    return view;
  }

  DeviceChoice device;
  Key key;
  Views arrays;
  Floats floats;
};

// What the body did for one signature.
struct Traced : Cached {
  uint64_t bytes() const override {
    return sizeof(*this) + program_bytes + (program.outputs.size() * sizeof(View)) +
           captured_bytes + plans.bytes();
  }
  const Device* trimmed_with() const override { return device; }

  program::Program program;
  bool writes = false;
  uint64_t program_bytes = 0;
  Device* device = nullptr;  // null if it has no arrays and no queue chose one
  // What the body returned, with a placeholder wherever an output of the program goes.
  std::vector<Slot> results;
  std::vector<size_t> first_of_result;  // where each result's own outputs begin
  Cache plans{kPlansKept};
  std::atomic<uint64_t> captured_bytes = 0;  // of the arrays that only traces keep alive
};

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

// The destinations, as many as are not null, are the last of the externals.
void WriteDestinations(Graph& graph, const Call& call, const Traced& traced,
                       std::span<const Tensor> externals, std::vector<Operand>& results) {
  std::vector<Operand*> written;
  for (size_t i = 0; i < call.destinations.size(); ++i) {
    if (call.destination(i) != nullptr) written.push_back(&results[traced.first_of_result[i]]);
  }
  for (Operand* result : written) *result = Snapshot(graph, *result);
  const std::span<const Tensor> destinations = externals.last(written.size());
  for (size_t i = 0; i < written.size(); ++i) {
    AssignResult(graph, destinations[i], *written[i], /*may_broadcast=*/false);
    *written[i] = destinations[i];
  }
}

// A trace with the arrays of one call: the arguments, then those it captured, then destinations.
class BoundCall {
 public:
  struct Built {
    Graph graph;
    std::vector<Tensor> externals;
    std::vector<Operand> results;
  };

  // Adds the further arrays to the signature.
  BoundCall(const Call& call, const Traced& traced, Signature& signature)
      : call_(call), traced_(traced), signature_(signature) {
    if (traced.device != nullptr) signature.device.Require(*traced.device);
    for (const program::Capture& capture : traced.program.captured) {
      signature.arrays.push_back(capture.remake ? remade_.emplace_back(capture.remake()).get()
                                                : capture.view.get());
    }
    key_.Add(std::ssize(call.destinations));
    for (size_t i = 0; i < call.destinations.size(); ++i) {
      View* view = call.destination(i);
      view == nullptr ? key_.Add(0) : key_.AddType(signature.AddArray(*view));
    }
    for (const View* view : signature.arrays) key_.AddLayout(*view);
    if (traced.writes || !call.destinations.empty()) {
      aliases_ = FindAliases(signature.arrays);
    }
    key_.Add(aliases_);
    device_ = &signature.device.Resolve();
    key_.AddPointer(device_);
  }

  Device& device() const { return *device_; }
  // Of its plan among those of the trace.
  const Key& key() const { return key_; }

  Built MakeGraph(const DeviceTraits& traits) const {
    Built built{Graph(traits, static_cast<int>(signature_.floats.size()))};
    built.externals = AddExternals(built.graph, signature_.arrays, aliases_);
    const std::vector<Operand> values = AddToGraph(traced_.program, built.graph, built.externals);
    built.results.reserve(traced_.program.outputs.size());
    for (const int value : traced_.program.outputs) built.results.push_back(values[value]);
    WriteDestinations(built.graph, call_, traced_, built.externals, built.results);
    return built;
  }

 private:
  const Call& call_;
  const Traced& traced_;
  const Signature& signature_;
  std::vector<Ref<View>> remade_;
  Key key_;
  Aliases aliases_;
  Device* device_;
};

class FusedFunction : public Function {
 public:
  FusedFunction(std::string name, sw_function_body body, void* user_data, sw_deleter deleter)
      : name_(std::move(name)), body_(body), user_data_(user_data), deleter_(deleter) {}
  ~FusedFunction() override {
    if (deleter_ != nullptr) deleter_(user_data_);
  }

  const char* name() const override { return name_.c_str(); }

  std::vector<KernelText> Explain(const Call& call) override {
    CheckNotTracing("explain a function");
    return WithTrace(call, [&](const Traced& traced, Signature& signature) {
      const BoundCall bound(call, traced, signature);
      BoundCall::Built built = bound.MakeGraph(bound.device().traits());
      return ExplainPlan(bound.device(), built.graph, built.results);
    });
  }

 private:
  // Calls `use` with the call's trace and its signature, to which the body may have added
  // arguments.
  template <typename Use>
  std::invoke_result_t<Use, Traced&, Signature&> WithTrace(const Call& call, const Use& use) {
    Signature given(call);
    if (const Ref<Traced> found = traces_.Get<Traced>(given.key.bytes())) return use(*found, given);
    std::vector<Slot> arguments(call.arguments.begin(), call.arguments.end());
    Ref<Traced> traced = TraceBody(given.device, arguments);
    CountCapturedBytes(traced);
    Signature whole({call.queue, arguments});
    traces_.Insert(whole.key.bytes(), traced);
    return use(*traced, whole);
  }

  // The older traces are counted again, since the program may have let go of what they captured.
  void CountCapturedBytes(const Ref<Traced>& newest) {
    std::vector<Ref<Cached>> traces = traces_.Values();
    traces.insert(traces.begin(), newest);
    std::vector<const program::Program*> programs;
    programs.reserve(traces.size());
    for (const Ref<Cached>& trace : traces)
      programs.push_back(&static_cast<Traced&>(*trace).program);
    const std::vector<uint64_t> bytes = BytesKeptAlive(programs);
    for (size_t i = 0; i < traces.size(); ++i) {
      static_cast<Traced&>(*traces[i]).captured_bytes = bytes[i];
    }
    traces_.Recount();
  }

  Results Dispatch(const Call& call) override {
    if (Trace* trace = Trace::Current()) return Inline(call, *trace);
    return WithTrace(call, [&](Traced& traced, Signature& signature) {
      CheckDestinations(call, traced.results);
      return FillIn(traced, RunTraced(call, traced, signature));
    });
  }

  static Results FillIn(const Traced& traced, Results values) {
    if (std::ranges::all_of(traced.results, ObjectIn<View>)) return values;
    const Slot* next = values.data();
    const auto fill_in = [&](const Slot& slot) {
      return ObjectIn<View>(slot) == nullptr ? slot : *next++;
    };
    Results results;
    for (const Slot& result : traced.results)
      results.push_back(MapLeaves(result, std::ref(fill_in)));
    return results;
  }

  Ref<List> CallBody(std::span<const Slot> arguments) {
    thread_local int depth = 0;
    CheckNesting(depth);
    const Ref<List> list = MakeRef<List>();
    for (const Slot& argument : arguments) list->Append(argument);
    Ref<List> results = MakeRef<List>();
    ++depth;
    sw_status* status =
        body_(user_data_, ToHandle<sw_list>(list.get()), ToHandle<sw_list>(results.get()));
    --depth;
    ThrowIfFailed(status);
    return results;
  }

  // Within another function's trace, the body simply becomes part of that.
  Results Inline(const Call& call, Trace& trace) {
    const Ref<List> returned = CallBody(call.arguments);
    Results results(returned->slots().begin(), returned->slots().end());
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

  // Appends the arguments that the body adds.
  Ref<Traced> TraceBody(DeviceChoice device, std::vector<Slot>& arguments) {
    const DefaultFloatEnvironment environment;
    Trace trace(device);
    std::vector<Slot> placeholders;
    placeholders.reserve(arguments.size());
    for (const Slot& argument : arguments) {
      placeholders.push_back(MapLeaves(argument, [&](const Slot& slot) -> Slot {
        if (View* view = ObjectIn<View>(slot)) return trace.AddArray(*view);
        const auto* value = std::get_if<double>(&slot);
        return value != nullptr ? trace.AddFloat(*value) : slot;
      }));
    }
    const auto given = std::ssize(trace.arguments());
    const Ref<List> results = CallBody(placeholders);
    arguments.insert(arguments.end(), trace.arguments().begin() + given, trace.arguments().end());
    size_t count = 0;
    CheckSize(results->slots(), count);

    Ref<Traced> traced = MakeRef<Traced>();
    std::vector<program::ValueId> outputs;
    for (const Slot& result : results->slots()) {
      traced->first_of_result.push_back(outputs.size());
      traced->results.push_back(MapLeaves(result, [&](const Slot& slot) -> Slot {
        View* view = ObjectIn<View>(slot);
        if (view == nullptr) return slot;
        outputs.push_back(trace.ValueOf(*view));
        // A captured array must be held by the program alone, or it would seem to be the caller's.
        return Ref<Object>(
            MakeRef<View>(Placeholder{}, view->device(), view->dtype(), view->layout(), true));
      }));
    }
    traced->device = trace.device().chosen();
    traced->program = std::move(trace).Finish(std::move(outputs));
    traced->writes = traced->program.Writes();
    traced->program_bytes = traced->program.Bytes();
    return traced;
  }

  Results RunTraced(const Call& call, Traced& traced, Signature& signature) {
    const BoundCall bound(call, traced, signature);
    bool is_new = false;
    const Ref<Plan> plan = traced.plans.GetOrMake<Plan>(bound.key().bytes(), [&] {
      is_new = true;
      return WithFittingWorkgroups(bound.device().traits(), [&](const DeviceTraits& traits) {
        BoundCall::Built built = bound.MakeGraph(traits);
        return MakeRef<Plan>(bound.device(), built.graph, built.externals,
                             std::move(built.results));
      });
    });
    if (is_new) traces_.Recount();
    return plan->Run(StreamFor(bound.device(), call.queue), signature.arrays,
                     std::move(signature.floats), name());
  }

  const std::string name_;
  const sw_function_body body_;
  void* const user_data_;
  const sw_deleter deleter_;
  Cache traces_{kTracesKept};
};

}  // namespace

Ref<Function> MakeFusedFunction(std::string name, sw_function_body body, void* user_data,
                                sw_deleter deleter) {
  return MakeRef<FusedFunction>(std::move(name), body, user_data, deleter);
}

}  // namespace sw
