#include <bit>

#include "core/io/program_json.h"

namespace sw::io {
namespace {

using program::Instruction;
using program::Spec;
using program::ValueId;
using Kind = program::Parameter::Kind;

Json Tagged(const char* tag, Json value) { return Json::Object{{tag, std::move(value)}}; }

template <typename Items, typename Write>
Json WriteAll(const Items& items, const Write& write) {
  Json::Array all;
  all.reserve(std::size(items));
  for (const auto& item : items) all.push_back(write(item));
  return all;
}

Json WriteBits(double number) {
  return absl::StrCat(absl::Hex(std::bit_cast<uint64_t>(number), absl::kZeroPad16));
}

Json WriteNumber(const Scalar& number) {
  if (const auto* flag = std::get_if<bool>(&number)) return *flag;
  if (const auto* integer = std::get_if<int64_t>(&number)) return *integer;
  if (const auto* large = std::get_if<uint64_t>(&number)) {
    return Tagged("uint64", absl::StrCat(*large));
  }
  if (const auto* real = std::get_if<double>(&number)) return Tagged("float", WriteBits(*real));
  const auto& complex = std::get<Complex>(number);
  return Tagged("complex", Json::Array{WriteBits(complex.real), WriteBits(complex.imaginary)});
}

Json WriteShape(const Spec& spec) {
  if (!spec.shape) return {};
  return WriteAll(*spec.shape, [](const Spec::Extent& extent) {
    const auto* name = std::get_if<std::string>(&extent);
    return name != nullptr ? Json(*name) : Json(std::get<int64_t>(extent));
  });
}

std::string NameOf(ValueId value) { return absl::StrCat("%", value); }

class Writer {
 public:
  Writer(const ExportedFunction& function, Tables& tables)
      : function_(function), program_(function.program()), tables_(tables) {}

  Json Write() && {
    Json::Array instructions;
    FindOuterValues(instructions);
    Json::Array parameters;
    for (const Spec& spec : function_.parameters()) {
      const ValueId value = function_.parameter_values()[parameters.size()];
      sizes_.erase(value);
      parameters.emplace_back(Json::Object{{"name", spec.name},
                                           {"dtype", Name(spec.dtype)},
                                           {"shape", WriteShape(spec)},
                                           {"value", NameOf(value)}});
    }
    for (const Instruction& each : program_.instructions) instructions.push_back(Write(each));
    Json::Array results;
    for (const Spec& spec : function_.results()) {
      results.emplace_back(
          Json::Object{{"name", spec.name}, {"value", Use(program_.outputs[results.size()])}});
    }
    Json::Object json = {{"name", function_.name()},
                         {"structure", function_.structure()},
                         {"parameters", std::move(parameters)}};
    json.emplace_back("instructions", std::move(instructions));
    json.emplace_back("results", std::move(results));
    return json;
  }

 private:
  // An array that is made anew for each call is saved as it is now. If a call may change it, the
  // program starts by copying it.
  void FindOuterValues(Json::Array& instructions) {
    const std::vector<std::string> size_names = program::SizeNames(function_.parameters());
    const HashSet<ValueId> exposed = WrittenOrReturned();
    for (const auto& [kind, index, value] : program_.parameters) {
      if (kind == Kind::kSize) sizes_[value] = size_names[index];
      if (kind != Kind::kCaptured) continue;
      const program::Capture& capture = program_.captured[index];
      arrays_[value] = capture.remake ? capture.remake() : capture.view;
      if (!capture.remake || !exposed.contains(value)) continue;
      instructions.emplace_back(Json::Object{{"op", "snapshot"},
                                             {"arguments", Tagged("x", Use(value))},
                                             {"results", Define({value})}});
      arrays_.erase(value);
    }
  }

  HashSet<ValueId> WrittenOrReturned() const {
    HashSet<ValueId> bases;
    for (const ValueId value : program_.outputs) bases.insert(program_.values[value].base);
    for (const Instruction& instruction : program_.instructions) {
      for (const ValueId value : instruction.Written()) bases.insert(program_.values[value].base);
    }
    // A loop or a choice may pass an array on under another name.
    ForEachInstruction(program_.instructions, [&](const Instruction& instruction) {
      for (const program::Region& region : instruction.regions) {
        for (const ValueId value : instruction.operands) bases.insert(program_.values[value].base);
        for (const ValueId value : region.results) bases.insert(program_.values[value].base);
      }
    });
    return bases;
  }

  Json Use(ValueId value) {
    if (const auto size = sizes_.find(value); size != sizes_.end()) {
      return Tagged("size", size->second);
    }
    const auto array = arrays_.find(value);
    return array == arrays_.end() ? NameOf(value)
                                  : Tagged("array", tables_.arrays.Add(*array->second));
  }

  Json Define(const program::ValueIds& values) const {
    return WriteAll(values, [&](ValueId id) -> Json {
      const program::Value& value = program_.values[id];
      return Json::Array{NameOf(id), TypeName(value.dtype, value.is_number)};
    });
  }

  // Any part of an attribute.
  template <typename T>
  Json Write(const T& part, const Instruction& instruction) {
    const auto write = [&](const auto& inner) { return Write(inner, instruction); };
    if constexpr (std::is_same_v<T, std::monostate>) {
      return {};
    } else if constexpr (std::is_same_v<T, Attributes::OperandIndex>) {
      return part.index < 0 ? Json() : Use(instruction.operands[part.index]);
    } else if constexpr (std::is_convertible_v<T, Scalar>) {
      return WriteNumber(part);
    } else if constexpr (std::is_same_v<T, DType>) {
      return Tagged("dtype", Name(part));
    } else if constexpr (std::is_same_v<T, std::string>) {
      return Tagged("string", part);
    } else if constexpr (std::ranges::range<T>) {
      return WriteAll(part, write);
    } else {
      return std::visit(write, part);
    }
  }

  Json WriteArguments(const Instruction& instruction) {
    const Op& op = *instruction.op;
    const std::span items(instruction.attributes.items);
    const bool repeats_last = op.kind == Op::Kind::kLaunch;
    Json::Object arguments;
    for (size_t i = 0; i < op.parameters.size(); ++i) {
      Json argument;
      if (repeats_last && i + 1 == op.parameters.size()) {
        argument = Write(items.subspan(i), instruction);
      } else if (i < items.size()) {
        argument = Write(items[i], instruction);
      }
      if (!argument.is_null()) arguments.emplace_back(op.parameters[i].name, std::move(argument));
    }
    return arguments;
  }

  Json Write(const Instruction& instruction) {
    Json::Object json;
    if (instruction.op->kind == Op::Kind::kLaunch) {
      json.emplace_back("kernel",
                        tables_.kernels.Add(dynamic_cast<UserKernel&>(*instruction.owner)));
    } else {
      json.emplace_back("op", instruction.op->name);
    }
    json.emplace_back("arguments", WriteArguments(instruction));
    if (!instruction.attributes.destinations.empty()) {
      json.emplace_back("destinations", Write(instruction.attributes.destinations, instruction));
    }
    if (!instruction.regions.empty()) {
      const auto write = [&](const program::Region& region) { return Write(region); };
      json.emplace_back("regions", WriteAll(instruction.regions, write));
    }
    json.emplace_back("results", Define(instruction.results));
    return json;
  }

  Json Write(const program::Region& region) {
    Json::Object json = {{"parameters", Define(region.parameters)}};
    const auto write = [&](const Instruction& instruction) { return Write(instruction); };
    json.emplace_back("instructions", WriteAll(region.instructions, write));
    json.emplace_back("results", WriteAll(region.results, [&](ValueId id) { return Use(id); }));
    return json;
  }

  const ExportedFunction& function_;
  const program::Program& program_;
  Tables& tables_;
  // The values that no parameter or instruction of the JSON defines.
  HashMap<ValueId, std::string> sizes_;
  HashMap<ValueId, Ref<View>> arrays_;
};

}  // namespace

Json WriteProgram(const ExportedFunction& function, Tables& tables) {
  return Writer(function, tables).Write();
}

}  // namespace sw::io
