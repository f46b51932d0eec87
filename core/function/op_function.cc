// Calls of built-in ops: run at once through a cached plan, or recorded in the thread's trace.

#include <algorithm>

#include "core/base/hash_tables.h"
#include "core/compiler/codegen/fit_workgroups.h"
#include "core/device/choice.h"
#include "core/device/device.h"
#include "core/function/function.h"
#include "core/function/long_join.h"
#include "core/function/op_signature.h"
#include "core/function/parsed_call.h"
#include "core/function/trace.h"
#include "core/function/transfers.h"

namespace sw {
namespace {

// Of the default integer dtype. This is all that an op ever reads back from a device.
Dims ReadCounts(View& view) {
  const auto count = static_cast<size_t>(view.layout().count());
  if (view.dtype() == DType::kInt64) {
    Dims counts(count);
    ReadView(view, counts.data(), count * sizeof(int64_t));
    return counts;
  }
  std::vector<int32_t> narrow(count);
  ReadView(view, narrow.data(), count * sizeof(int32_t));
  return {narrow.begin(), narrow.end()};
}

class EagerCall {
 public:
  EagerCall(const Op& op, const Call& call) : op_(op), call_(call), signature_(op, call) {}

  Results Run() && {
    if (!op_.measure) {
      return RunPlan([&](Graph& graph, const Attributes& attributes, Externals externals) {
        return attributes.Build(op_, ToOperands(externals), {.graph = graph});
      });
    }
    const size_t own_arrays = signature_.arrays.size();
    const Results measured =
        RunPlan([&](Graph& graph, const Attributes& attributes, Externals externals) {
          return Operands(attributes.Measure(op_, ToOperands(externals), graph));
        });
    const Dims counts = measured.empty() ? Dims() : ReadCounts(*ObjectIn<View>(measured[0]));
    for (size_t i = 1; i < measured.size(); ++i) {
      signature_.arrays.push_back(ObjectIn<View>(measured[i]));
    }
    signature_.key.Add(counts);
    return RunPlan([&](Graph& graph, const Attributes& attributes, Externals externals) {
      return attributes.Build(
          op_, ToOperands(externals),
          {.graph = graph, .counts = counts, .measured = externals.subspan(own_arrays)});
    });
  }

 private:
  using Externals = std::span<const Tensor>;
  using Builder = absl::FunctionRef<Operands(Graph&, const Attributes&, Externals)>;

  static std::vector<Operand> ToOperands(Externals externals) {
    return {externals.begin(), externals.end()};
  }

  Results RunPlan(Builder build) {
    Device& device = signature_.device.Resolve();
    Stream& stream = StreamFor(device, call_.queue);
    const Ref<Plan> plan = device.op_plans().GetOrMake<Plan>(
        signature_.key.bytes(), [&] { return MakePlan(device, build); });
    return plan->Run(stream, signature_.arrays, signature_.floats, op_.name);
  }

  Ref<Plan> MakePlan(Device& device, Builder build) {
    const ParsedCall parsed(op_, call_, signature_.device, /*keeps_floats=*/false);
    return WithFittingWorkgroups(device.traits(), [&](const DeviceTraits& traits) {
      Graph graph(traits, static_cast<int>(signature_.floats.size()));
      const std::vector<Tensor> externals =
          AddExternals(graph, signature_.arrays, signature_.aliases);
      return MakeRef<Plan>(device, graph, externals, build(graph, parsed.attributes, externals));
    });
  }

  const Op& op_;
  const Call call_;
  OpSignature signature_;
};

// What stands for the first argument on the device that the call names; null if it is there.
Ref<View> FirstOnNamedDevice(const Op& op, const Call& call) {
  const auto named = std::ranges::find(op.parameters, SW_PARAMETER_DEVICE, &Parameter::type);
  const auto position = static_cast<size_t>(named - op.parameters.begin());
  if (position >= call.arguments.size()) return {};
  View* first = ObjectIn<View>(call.arguments[0]);
  Device* device = DeviceIn(call.arguments[position]);
  if (first == nullptr || device == nullptr || device == &first->device()) return {};
  CheckConcrete(*first);
  if (op.kind == Op::Kind::kConversion) return CopyToDevice(*first, *device);
  const Layout one = Layout::RowMajor({});
  return View::Allocate(*device, first->dtype(), one)
      ->WithLayout(Broadcast(one, first->layout().shape), /*read_only=*/true);
}

Results Run(const Op& op, const Call& call) {
  if (op.kind == Op::Kind::kLikeFirst || op.kind == Op::Kind::kConversion) {
    if (Ref<View> first = FirstOnNamedDevice(op, call)) {
      std::vector<Slot> arguments(call.arguments.begin(), call.arguments.end());
      arguments[0] = Ref<Object>(std::move(first));
      return EagerCall(op, {call.queue, arguments, call.destinations}).Run();
    }
  }
  if (Ref<View> joined = JoinInGroups(op, call)) return {Ref<Object>(std::move(joined))};
  return EagerCall(op, call).Run();
}

Results Record(const Op& op, const Call& call, Trace& trace) {
  ParsedCall parsed(op, call, trace.device(), /*keeps_floats=*/true);
  if (std::optional<Results> masked = trace.masks().TryRecord(op, call, parsed.arrays))
    return *std::move(masked);
  Results results;
  for (Ref<View>& result : trace.Record(op, std::move(parsed.attributes), parsed.arrays)) {
    View* destination = call.destination(results.size());
    results.emplace_back(Ref<Object>::Retain(destination != nullptr ? destination : result.get()));
  }
  return results;
}

// The device of the first array, for its default dtypes.
Device* FindDeviceAmong(std::span<const Slot> slots, bool looks_in_lists) {
  for (const Slot& slot : slots) {
    if (const View* view = ObjectIn<View>(slot)) return &view->device();
    const List* list = looks_in_lists ? ObjectIn<List>(slot) : nullptr;
    if (Device* device = list == nullptr ? nullptr : FindDeviceAmong(list->slots(), false)) {
      return device;
    }
  }
  return nullptr;
}

Results Answer(const Op& op, const Call& call) {
  CheckArgumentCount(op, call.arguments);
  std::vector<Slot> arguments(call.arguments.begin(), call.arguments.end());
  arguments.resize(op.parameters.size());
  const Device* device = FindDeviceAmong(arguments, true);
  if (device == nullptr) device = &DeviceChoice(call.queue).Resolve();
  const std::vector<Slot> results = op.answer(arguments, device->traits());
  return {results.begin(), results.end()};
}

void RefuseDestinations(const Op& op, const Call& call) {
  for (const Slot& slot : call.destinations) {
    if (KindOf(slot) == SW_KIND_NULL) continue;
    Fail(SW_INVALID_ARGUMENT, "takes no destination",
         op.kind == Op::Kind::kInPlace ? ", since it writes to its first argument" : "");
  }
}

class BuiltIn : public Function {
 public:
  explicit BuiltIn(const Op& op) : op_(op) {}

  const char* name() const override { return op_.name; }
  const Op* op() const override { return &op_; }

 private:
  Results Dispatch(const Call& call) override {
    if (!op_.takes_destinations()) RefuseDestinations(op_, call);
    if (op_.answer) return Answer(op_, call);
    Trace* trace = Trace::Current();
    return trace == nullptr ? Run(op_, call) : Record(op_, call, *trace);
  }

  const Op& op_;
};

}  // namespace

Function& OpFunction(std::string_view name) {
  static const auto* const functions = [] {
    auto made = std::make_unique<HashMap<std::string_view, Ref<Function>>>();
    for (const std::span<const Op> ops : {AllOps(), program::PrimitiveOps()}) {
      for (const Op& op : ops) made->emplace(op.name, MakeRef<BuiltIn>(op));
    }
    return made.release();
  }();
  const auto found = functions->find(name);
  if (found == functions->end()) Fail(SW_NOT_FOUND, "unknown op '", name, "'");
  return *found->second;
}

Ref<View> RunOp(std::string_view name, const Call& call) {
  return Ref<View>::Retain(ObjectIn<View>(Run(FindOp(name), call).front()));
}

}  // namespace sw
