// Calls of built-in ops: run at once through a cached plan, or recorded in the thread's trace.

#include <algorithm>
#include <limits>

#include "core/device/device.h"
#include "core/device/driver.h"
#include "core/function/function.h"
#include "core/function/trace.h"

namespace sw {
namespace {

// The caller's array with this index.
struct ArrayIndex {
  int index;
};

using ParsedArgument = std::variant<std::monostate, ArrayIndex, Scalar, bool, Dims, DType>;

// A call whose arguments have been checked against the op's parameters.
class ParsedCall {
 public:
  ParsedCall(const Op& op, const Call& call, DeviceChoice& device, bool keeps_floats)
      : device_(device), keeps_floats_(keeps_floats) {
    if (call.arguments.size() > op.parameters.size()) {
      Fail(SW_WRONG_TYPE, "takes at most ", op.parameters.size(), " arguments, not ",
           call.arguments.size());
    }
    if (call.destinations.size() > 1) {
      Fail(SW_INVALID_ARGUMENT, "has one result, but ", call.destinations.size(), " destinations");
    }
    for (size_t i = 0; i < op.parameters.size(); ++i) {
      const Parameter& parameter = op.parameters[i];
      if (i < call.arguments.size() && KindOf(call.arguments[i]) != SW_KIND_NULL) {
        arguments.push_back(Parse(parameter, call.arguments[i]));
      } else if (parameter.default_value != nullptr) {
        arguments.emplace_back();
      } else {
        Fail(SW_WRONG_TYPE, "argument '", parameter.name, "' is missing");
      }
    }
    if (View* view = call.destination(0)) destination = AddArray(*view).index;
  }

  absl::InlinedVector<ParsedArgument, 4> arguments;
  int destination = -1;
  Views arrays;
  Floats floats;

 private:
  ParsedArgument Parse(const Parameter& parameter, const Slot& slot) {
    const char* expected = "";
    switch (parameter.type) {
      case SW_PARAMETER_ARRAY:
        if (View* view = ObjectIn<View>(slot)) return AddArray(*view);
        expected = "an array";
        break;
      case SW_PARAMETER_OPERAND:
        if (View* view = ObjectIn<View>(slot)) return AddArray(*view);
        if (std::optional<Scalar> scalar = ParseScalar(slot)) return *scalar;
        expected = "an array or a real number";
        break;
      case SW_PARAMETER_BOOL:
        if (const auto* flag = std::get_if<bool>(&slot)) return *flag;
        expected = "a bool";
        break;
      case SW_PARAMETER_INTEGERS:
        if (std::optional<Dims> dims = ParseIntegers(slot)) return *std::move(dims);
        expected = "an integer or a list of integers";
        break;
      case SW_PARAMETER_DTYPE:
        if (const auto* dtype = std::get_if<DType>(&slot)) return *dtype;
        expected = "a dtype";
        break;
      default:
        if (ParseDevice(slot)) return {};
        expected = "a device or its name";
    }
    Fail(SW_WRONG_TYPE, "argument '", parameter.name, "' must be ", expected, ", not ",
         DescribeKind(KindOf(slot)));
  }

  ArrayIndex AddArray(View& view) {
    arrays.push_back(&view);
    return {static_cast<int>(arrays.size()) - 1};
  }

  std::optional<Scalar> ParseScalar(const Slot& slot) {
    if (const auto* value = std::get_if<bool>(&slot)) return *value;
    if (const auto* value = std::get_if<int64_t>(&slot)) return *value;
    if (const auto* value = std::get_if<uint64_t>(&slot)) return *value;
    const auto* value = std::get_if<double>(&slot);
    if (value == nullptr) return std::nullopt;
    if (keeps_floats_) return *value;
    floats.push_back(*value);
    return RuntimeFloat{static_cast<int>(floats.size()) - 1};
  }

  static std::optional<Dims> ParseIntegers(const Slot& slot) {
    const List* list = ObjectIn<List>(slot);
    Dims dims;
    for (const Slot& item : list != nullptr ? std::span(list->slots()) : std::span(&slot, 1)) {
      if (const auto* value = std::get_if<int64_t>(&item)) {
        dims.push_back(*value);
      } else if (const auto* natural = std::get_if<uint64_t>(&item)) {
        if (!std::in_range<int64_t>(*natural)) Fail(SW_OVERFLOW, *natural, " does not fit int64");
        dims.push_back(static_cast<int64_t>(*natural));
      } else {
        return std::nullopt;
      }
    }
    return dims;
  }

  bool ParseDevice(const Slot& slot) {
    const auto* name = std::get_if<std::string>(&slot);
    Device* device = name != nullptr ? &FindDevice(*name) : ObjectIn<Device>(slot);
    if (device != nullptr) device_.Require(*device);
    return device != nullptr;
  }

  DeviceChoice& device_;
  const bool keeps_floats_;
};

struct KeyWriter {
  void operator()(std::monostate /*unused*/) const {}
  void operator()(ArrayIndex array) const {
    key.AddType(*arrays[array.index]);
    key.AddLayout(*arrays[array.index]);
  }
  void operator()(const Scalar& scalar) const {
    key.Add(static_cast<int64_t>(scalar.index()));
    if (const auto* flag = std::get_if<bool>(&scalar)) (*this)(*flag);
    if (const auto* value = std::get_if<int64_t>(&scalar)) key.Add(*value);
    if (const auto* value = std::get_if<uint64_t>(&scalar)) key.Add(static_cast<int64_t>(*value));
  }
  void operator()(bool flag) const { key.Add(flag ? 1 : 0); }
  void operator()(const Dims& dims) const { key.Add(dims); }
  void operator()(DType dtype) const { key.Add(static_cast<int64_t>(dtype)); }

  Key& key;
  const Views& arrays;
};

// `arrays` are the values that stand for the caller's.
Operand Build(const Op& op, Graph& graph, std::span<const ParsedArgument> parsed, int destination,
              std::span<const Operand> arrays, bool keeps_scalars) {
  std::vector<Argument> arguments;
  for (size_t i = 0; i < parsed.size(); ++i) {
    const auto bind = [&]<typename T>(const T& value) -> Argument {
      if constexpr (std::is_same_v<T, ArrayIndex>) {
        if (op.parameters[i].type == SW_PARAMETER_OPERAND) return arrays[value.index];
        return Operand(AsTensor(graph, arrays[value.index]));
      } else if constexpr (std::is_same_v<T, Scalar>) {
        return Operand(value);
      } else {
        return value;
      }
    };
    arguments.push_back(std::visit(bind, parsed[i]));
  }
  const Tensor* target = destination < 0 ? nullptr : std::get_if<Tensor>(&arrays[destination]);
  if (destination >= 0 && target == nullptr) Fail(SW_READ_ONLY, "cannot write to a float argument");
  return BuildOp(op, {graph, arguments, std::nullopt, keeps_scalars}, target);
}

Results Run(const Op& op, const Call& call) {
  DeviceChoice choice(call.queue);
  ParsedCall parsed(op, call, choice, /*keeps_floats=*/false);
  for (const View* view : parsed.arrays) {
    CheckConcrete(*view);
    choice.Require(view->device());
  }
  Device& device = choice.Resolve();

  Key key;
  key.AddPointer(&op);
  const KeyWriter writer{key, parsed.arrays};
  for (const ParsedArgument& argument : parsed.arguments) {
    key.Add(static_cast<int64_t>(argument.index()));
    std::visit(writer, argument);
  }
  Aliases aliases;
  if (parsed.destination >= 0) {
    aliases = FindAliases(parsed.arrays);
    writer(ArrayIndex{parsed.destination});
    key.Add(aliases);
  }

  const Ref<Plan> plan = device.op_plans().GetOrMake<Plan>(key.bytes(), [&] {
    Graph graph(device.traits(), static_cast<int>(parsed.floats.size()));
    const std::vector<Tensor> externals = AddExternals(graph, parsed.arrays, aliases);
    const std::vector<Operand> arrays(externals.begin(), externals.end());
    Operand result = Build(op, graph, parsed.arguments, parsed.destination, arrays, false);
    return MakeRef<Plan>(device, graph, externals, std::vector{std::move(result)});
  });
  return plan->Run(StreamFor(device, call.queue), parsed.arrays, std::move(parsed.floats));
}

Results Record(const Op& op, const Call& call, Trace& trace) {
  const ParsedCall parsed(op, call, trace.device(), /*keeps_floats=*/true);
  std::vector<int> sources;
  for (View* view : parsed.arrays) sources.push_back(trace.ValueOf(*view));
  const Ref<View> result = trace.Record(
      [&op, sources, arguments = parsed.arguments, destination = parsed.destination](
          Graph& graph, const std::vector<Operand>& values) {
        std::vector<Operand> arrays;
        arrays.reserve(sources.size());
        for (const int source : sources) arrays.push_back(values[source]);
        return Build(op, graph, arguments, destination, arrays, true);
      },
      /*writes=*/parsed.destination >= 0);
  return {Ref<Object>::Retain(parsed.destination >= 0 ? call.destination(0) : result.get())};
}

class BuiltIn : public Function {
 public:
  explicit BuiltIn(const Op& op) : op_(op) {}

  const char* name() const override { return op_.name; }
  const Op* op() const override { return &op_; }

 private:
  Results Dispatch(const Call& call) override {
    Trace* trace = Trace::Current();
    return trace == nullptr ? Run(op_, call) : Record(op_, call, *trace);
  }

  const Op& op_;
};

}  // namespace

Function& OpFunction(std::string_view name) {
  static const auto* const functions = [] {
    auto* made = new std::vector<Ref<Function>>();
    for (const Op& op : AllOps()) made->emplace_back(MakeRef<BuiltIn>(op));
    return made;
  }();
  return *(*functions)[&FindOp(name) - AllOps().data()];
}

Ref<View> RunOp(std::string_view name, const Call& call) {
  return Ref<View>::Retain(ObjectIn<View>(Run(FindOp(name), call).front()));
}

}  // namespace sw
