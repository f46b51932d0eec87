#include <algorithm>
#include <bit>
#include <charconv>

#include "core/device/device.h"
#include "core/function/control.h"
#include "core/io/contents.h"
#include "core/io/file.h"
#include "core/io/program_json.h"
#include "core/ops/control.h"

namespace sw::io {
namespace {

using program::Spec;
using Values = std::vector<Ref<View>>;

uint64_t ReadDigits(const Json& json, int base) {
  const std::string& text = json.string();
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || end != text.data() + text.size()) {
    Fail(SW_INVALID_ARGUMENT, Quote(text), " is no number of 64 bits in base ", base);
  }
  return number;
}

double ReadFloat(const Json& json) { return std::bit_cast<double>(ReadDigits(json, 16)); }

const Json::Array& ReadPair(const Json& json) {
  if (json.items().size() != 2) {
    Fail(SW_INVALID_ARGUMENT, "expected a pair, not ", Quote(json.ToText()));
  }
  return json.items();
}

Spec ReadParameter(const Json& json) {
  json.CheckKeys({"name", "dtype", "shape", "value"});
  Spec spec{json.At("name").string(), ReadDType(json.At("dtype"))};
  if (json.At("shape").is_null()) return spec;
  std::vector<Spec::Extent>& shape = spec.shape.emplace();
  for (const Json& extent : json.At("shape").items()) {
    extent.is<std::string>() ? shape.emplace_back(extent.string())
                             : shape.emplace_back(extent.integer());
  }
  return spec;
}

const char* TypeOf(const View& view) {
  return TypeName(view.dtype(), view.placeholder().is_float || view.placeholder().is_size);
}

// Whether an op can give the one on some devices and the other on the rest, by their defaults.
bool DifferByDevice(DType a, DType b) {
  const auto [narrow, wide] = std::minmax({Bits(PartOf(a)), Bits(PartOf(b))});
  return Code(a) == Code(b) && narrow == 32 && wide == 64;
}

Ref<View> ViewIn(const Slot& slot) {
  View* view = ObjectIn<View>(slot);
  if (view == nullptr)
    Fail(SW_INVALID_ARGUMENT, "expected a value, not ", DescribeKind(KindOf(slot)));
  return Ref<View>::Retain(view);
}

Values ViewsIn(std::span<const Slot> slots) {
  Values views;
  std::ranges::transform(slots, std::back_inserter(views), ViewIn);
  return views;
}

Function& FindSavedOp(const std::string& name) {
  try {
    Function& function = OpFunction(name);
    if (!function.op()->answer) return function;
  } catch (const Error& error) {
    if (error.code() != SW_NOT_FOUND) throw;
  }
  Fail(SW_INVALID_ARGUMENT, "the op ", Quote(name),
       " is unknown; the file may need a newer release of Stridewise");
}

// The body of a program: it makes the calls that the JSON lists.
class Reader {
 public:
  Reader(const Tables& tables, Trace& trace) : tables_(tables), trace_(trace) {}

  std::vector<Slot> Read(const Json& program, std::span<const Slot> parameters) && {
    for (size_t i = 0; i < parameters.size(); ++i) {
      Name(program.At("parameters").items()[i].At("value"), ViewIn(parameters[i]));
    }
    ReadInstructions(program.At("instructions"));
    std::vector<Slot> results;
    for (const Json& result : program.At("results").items()) {
      result.CheckKeys({"name", "value"});
      trace_.labels().names.push_back(result.At("name").string());
      results.emplace_back(ReadValue(result.At("value")));
    }
    trace_.labels().structure = program.At("structure").string();
    return results;
  }

 private:
  void Name(const Json& name, Ref<View> value) {
    if (!values_.emplace(name.string(), std::move(value)).second) {
      Fail(SW_INVALID_ARGUMENT, "the value ", Quote(name.string()), " is defined twice");
    }
  }

  // Gives the values the names and types that the file has for them.
  void Define(const Json& definitions, std::span<const Ref<View>> values) {
    if (definitions.items().size() != values.size()) {
      Fail(SW_INVALID_ARGUMENT, "there are ", values.size(), " values, but the file names ",
           definitions.items().size());
    }
    for (size_t i = 0; i < values.size(); ++i) {
      const Json::Array& definition = ReadPair(definitions.items()[i]);
      Name(definition[0], WithType(values[i], definition[1]));
    }
  }

  Ref<View> WithType(const Ref<View>& value, const Json& type) {
    const std::string_view found = TypeOf(*value);
    const bool is_array = found == sw::Name(value->dtype());
    if (!is_array && found == type.string()) return value;
    const DType dtype = ReadDType(type);
    if (!is_array || (dtype != value->dtype() && !DifferByDevice(dtype, value->dtype()))) {
      Fail(SW_INVALID_ARGUMENT, "a value is ", found, ", but the file has it as ", type.string());
    }
    RequireDType(dtype);
    if (dtype == value->dtype()) return value;
    const std::array<Slot, 2> arguments = {value, dtype};
    return ViewIn(OpFunction("astype").Invoke({nullptr, arguments}).front());
  }

  void RequireDType(DType dtype) const {
    const Device& device = trace_.device().Resolve();
    if (device.traits().Supports(PartOf(dtype))) return;
    Fail(SW_UNSUPPORTED, "the program computes ", sw::Name(dtype), ", which ", device.name(),
         " lacks; export it with narrower dtypes, or on such a device");
  }

  Ref<View> ReadValue(const Json& json) { return ViewIn(ReadArgument(json)); }

  Slot ReadArgument(const Json& json) {
    if (json.is_null()) return {};
    if (json.is<bool>()) return json.boolean();
    if (json.is<int64_t>()) return json.integer();
    if (json.is<std::string>()) {
      const auto found = values_.find(json.string());
      if (found != values_.end()) return found->second;
      Fail(SW_INVALID_ARGUMENT, "the value ", Quote(json.string()),
           " is not defined before its use");
    }
    if (json.is<Json::Object>()) return ReadTagged(json);
    Ref<List> list = MakeRef<List>();
    for (Slot& item : ReadArguments(json)) list->Append(std::move(item));
    return Ref<Object>(std::move(list));
  }

  std::vector<Slot> ReadArguments(const Json& json) {
    std::vector<Slot> slots;
    for (const Json& item : json.items()) slots.push_back(ReadArgument(item));
    return slots;
  }

  Slot ReadTagged(const Json& json) {
    if (json.members().size() == 1) {
      const auto& [tag, content] = json.members().front();
      if (tag == "array") return tables_.arrays.At(content);
      if (tag == "size") return ReadSize(content.string());
      if (tag == "dtype") return ReadDType(content);
      if (tag == "string") return content.string();
      if (tag == "uint64") return ReadDigits(content, 10);
      if (tag == "float") return ReadFloat(content);
      if (tag == "complex") {
        return Complex{ReadFloat(ReadPair(content)[0]), ReadFloat(ReadPair(content)[1])};
      }
    }
    Fail(SW_INVALID_ARGUMENT, "expected an argument, not ", Quote(json.ToText()));
  }

  Ref<View> ReadSize(const std::string& name) {
    if (std::ranges::count(trace_.size_names(), name) == 0) {
      Fail(SW_INVALID_ARGUMENT, "no parameter has the size ", Quote(name));
    }
    return trace_.AddParameter({name, DType::kInt64});
  }

  void ReadInstructions(const Json& instructions) {
    for (size_t i = 0; i < instructions.items().size(); ++i) {
      stop_.ThrowIfStopped(StopSource::kLong);
      const Json& json = instructions.items()[i];
      Within(absl::StrCat("instructions[", i, "]"),
             [&] { Define(json.At("results"), Record(json)); });
    }
  }

  Values Record(const Json& json) {
    if (json.Find("kernel") != nullptr) return Launch(json);
    const std::span<const Op> controls = ControlOps();
    const auto control = std::ranges::find(controls, json.At("op").string(), &Op::name);
    return control != controls.end() ? CallControl(*control, json) : CallOp(json);
  }

  Values Launch(const Json& json) {
    json.CheckKeys({"kernel", "arguments", "results"});
    const Json& given = json.At("arguments");
    given.CheckKeys({"grid", "workgroup", "argument"});
    std::vector<Slot> arguments = ReadArguments(given.At("argument"));
    arguments.insert(arguments.begin(),
                     {ReadArgument(given.At("grid")), ReadArgument(given.At("workgroup"))});
    return ViewsIn(tables_.kernels.At(json.At("kernel"))->Invoke({nullptr, arguments}));
  }

  // A slot for each parameter.
  std::vector<Slot> BindArguments(const Op& op, const Json& json) {
    const std::vector<Parameter>& parameters = op.parameters;
    std::vector<Slot> arguments(parameters.size());
    for (const auto& [name, argument] : json.members()) {
      const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
      // Naming a device would load a driver.
      if (parameter == parameters.end() || parameter->type == SW_PARAMETER_DEVICE) {
        Fail(SW_INVALID_ARGUMENT, op.name, " takes no argument ", Quote(name),
             "; the file may need a newer release of Stridewise");
      }
      arguments[parameter - parameters.begin()] = ReadArgument(argument);
    }
    return arguments;
  }

  Values CallOp(const Json& json) {
    json.CheckKeys({"op", "arguments", "destinations", "results"});
    Function& function = FindSavedOp(json.At("op").string());
    const std::vector<Parameter>& parameters = function.op()->parameters;
    std::vector<Slot> arguments = BindArguments(*function.op(), json.At("arguments"));
    std::vector<Slot> destinations;
    if (const Json* given = json.Find("destinations")) destinations = ReadArguments(*given);
    const auto call = [&] { return ViewsIn(function.Invoke({nullptr, arguments, destinations})); };
    Values results = call();

    // An op that can be told the dtype is, since converted random numbers would be other ones.
    const auto dtype = std::ranges::find(parameters, SW_PARAMETER_DTYPE, &Parameter::type);
    const Json::Array& recorded = json.At("results").items();
    if (dtype == parameters.end() || results.size() != 1 || recorded.size() != 1) return results;
    Slot& argument = arguments[dtype - parameters.begin()];
    const Json& type = ReadPair(recorded[0])[1];
    if (KindOf(argument) != SW_KIND_NULL || type.string() == TypeOf(*results[0]) ||
        !DifferByDevice(ReadDType(type), results[0]->dtype())) {
      return results;
    }
    RequireDType(ReadDType(type));
    argument = ReadDType(type);
    return call();
  }

  Values CallControl(const Op& op, const Json& json) {
    json.CheckKeys({"op", "arguments", "regions", "results"});
    std::vector<Callback> regions;
    for (const Json& region : json.At("regions").items()) {
      regions.emplace_back(
          [&](std::span<const Slot> parameters) { return ReadRegion(region, parameters); });
    }
    return ViewsIn(CallControlOp(op, BindArguments(op, json.At("arguments")), regions));
  }

  // The trace refuses a use of the region's values after its end.
  Results ReadRegion(const Json& json, std::span<const Slot> parameters) {
    json.CheckKeys({"parameters", "instructions", "results"});
    Define(json.At("parameters"), ViewsIn(parameters));
    ReadInstructions(json.At("instructions"));
    const Values results = ViewsIn(ReadArguments(json.At("results")));
    return {results.begin(), results.end()};
  }

  const Tables& tables_;
  Trace& trace_;
  HashMap<std::string, Ref<View>> values_;
  StopSource stop_;
};

}  // namespace

DType ReadDType(const Json& name) {
  try {
    return ParseDType(name.string());
  } catch (const Error&) {
    Fail(SW_INVALID_ARGUMENT, "expected a dtype, not ", Quote(name.ToText()));
  }
}

Ref<ExportedFunction> ReadProgram(const Json& json, const Tables& tables, Device& device) {
  json.CheckKeys({"name", "structure", "parameters", "instructions", "results"});
  std::vector<Spec> parameters;
  std::ranges::transform(json.At("parameters").items(), std::back_inserter(parameters),
                         ReadParameter);
  const auto body = [&](Trace& trace, std::span<const Slot> placeholders) {
    return Reader(tables, trace).Read(json, placeholders);
  };
  return MakeRef<ExportedFunction>(json.At("name").string(), device, std::move(parameters), body);
}

}  // namespace sw::io
