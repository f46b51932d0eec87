#include "core/program/graph_builder.h"

#include "core/base/hash_tables.h"
#include "core/compiler/graph/promotion.h"
#include "core/program/size_arithmetic.h"

namespace sw::program {

GraphBuilder::GraphBuilder(const Program& program, Graph& graph, bool wants_only_types)
    : program_(program),
      graph_(graph),
      wants_only_types_(wants_only_types),
      values_(program.values.size()) {}

void GraphBuilder::Define(ValueId value, Operand operand) {
  if (value >= std::ssize(values_)) values_.resize(value + 1);
  values_[value] = {std::move(operand)};
}

void GraphBuilder::DefineNumber(const Parameter& parameter, DimSpan sizes) {
  const int index = parameter.index;
  switch (parameter.kind) {
    case Parameter::Kind::kSize: return Define(parameter.value, Scalar(sizes[index]));
    case Parameter::Kind::kFloat: return Define(parameter.value, Scalar(RuntimeFloat{index}));
    default: return Define(parameter.value, Scalar(RuntimeComplex{{index}, {index + 1}}));
  }
}

PlacedValues GraphBuilder::Build(const Instruction& instruction) {
  const Op& op = *instruction.op;
  const Attributes& attributes = instruction.attributes;
  absl::InlinedVector<Operand, 3> operands;
  for (const ValueId operand : instruction.operands) operands.push_back(values_[operand].operand);
  if (const std::optional<Scalar> size = ComputeSize(op, attributes, operands, graph_)) {
    return {Placed{*size}};
  }
  if (op.measure && !attributes.Measure(op, operands, graph_).empty()) {
    Fail(SW_INVALID_STATE, "the shape of its result depends on the values of its arguments, so ",
         "it cannot be part of a fused function. Use where, or call it outside the function");
  }
  std::vector<RegionBuilder> regions;
  regions.reserve(instruction.regions.size());
  for (const Region& region : instruction.regions) {
    regions.emplace_back(
        [&](std::span<const Operand> arguments) { return AddRegion(region, arguments); });
  }
  PlacedValues placed;
  for (size_t i = 0; i < operands.size(); ++i) {
    placed.push_back({std::move(operands[i]), values_[instruction.operands[i]].displacement});
  }
  const OpCall call{.graph = graph_,
                    .keeps_scalars = true,
                    .is_traced = true,
                    .wants_only_types = wants_only_types_,
                    .regions = regions};
  PlacedValues results = views_.Build(op, attributes, placed, call);
  if (regions.empty()) {
    for (const ValueId value : instruction.Written()) views_.NoteWrite(values_[value]);
  }
  return results;
}

void GraphBuilder::Add(std::span<const Instruction> instructions) {
  for (const Instruction& instruction : instructions) {
    PlacedValues results = BuildAsTraced(instruction);
    if (values_.size() < program_.values.size()) values_.resize(program_.values.size());
    for (size_t i = 0; i < results.size(); ++i) {
      values_[instruction.results[i]] = std::move(results[i]);
    }
  }
}

// A copy of a dynamic view serves as well, and needs no wait, if nothing else reaches its memory.
std::vector<Operand> GraphBuilder::Outputs() {
  HashMap<int, int> uses;  // by storage
  bool has_references = false;
  for (const ValueId value : program_.outputs) {
    const auto* tensor = std::get_if<Tensor>(&values_[value].operand);
    if (tensor == nullptr) continue;
    ++uses[tensor->storage];
    has_references = has_references || graph_.storages()[tensor->storage].is_reference;
  }
  std::vector<Operand> outputs;
  outputs.reserve(program_.outputs.size());
  for (const ValueId value : program_.outputs) {
    const auto* tensor = std::get_if<Tensor>(&values_[value].operand);
    const bool is_alone = tensor != nullptr && !has_references && uses[tensor->storage] == 1 &&
                          !graph_.storages()[tensor->storage].is_external && !tensor->read_only;
    outputs.push_back(is_alone ? views_.Gather(values_[value]) : views_.Pin(values_[value]));
  }
  return outputs;
}

std::vector<Operand> GraphBuilder::AddRegion(const Region& region,
                                             std::span<const Operand> arguments) {
  if (arguments.size() != region.parameters.size()) {
    Fail(SW_INTERNAL, "a region of ", region.parameters.size(), " parameters got ",
         arguments.size());
  }
  for (size_t i = 0; i < arguments.size(); ++i) Define(region.parameters[i], arguments[i]);
  views_.NoteRegionEdge();
  Add(region.instructions);
  views_.NoteRegionEdge();
  std::vector<Operand> results;
  results.reserve(region.results.size());
  for (const ValueId value : region.results) results.push_back(views_.Pin(values_[value]));
  return results;
}

// Another device may have other default dtypes than those that the traced body saw.
PlacedValues GraphBuilder::BuildAsTraced(const Instruction& instruction) {
  try {
    PlacedValues results = Build(instruction);
    CheckResultCount(instruction, results.size());
    for (size_t i = 0; i < results.size(); ++i) {
      const auto* tensor = std::get_if<Tensor>(&results[i].operand);
      if (tensor == nullptr) continue;
      const Value& traced = program_.values[instruction.results[i]];
      CheckRank(traced, tensor->shape());
      if (program_.is_exported && tensor->dtype != traced.dtype) {
        results[i] = {Materialize(graph_, views_.Gather(results[i]), traced.dtype)};
      }
    }
    return results;
  } catch (const Error& error) {
    if (!program_.is_exported) throw;
    Fail(error.code(), instruction.op->name, ": ", error.what());
  }
}

void CheckResultCount(const Instruction& instruction, size_t count) {
  if (count == instruction.results.size()) return;
  Fail(SW_INVALID_ARGUMENT, "an op has ", count, " results, but had ", instruction.results.size(),
       " when it was exported");
}

void CheckRank(const Value& traced, DimSpan shape) {
  if (shape.size() == traced.shape.size()) return;
  Fail(SW_INVALID_ARGUMENT, "an array has the shape ", ShapeText(shape), ", but had rank ",
       traced.shape.size(), " when it was exported");
}

std::vector<Operand> AddToGraph(const Program& program, Graph& graph,
                                std::span<const Tensor> externals, DimSpan sizes) {
  GraphBuilder builder(program, graph);
  for (const Parameter& parameter : program.parameters) {
    if (parameter.kind == Parameter::Kind::kArray) {
      builder.Define(parameter.value, externals[parameter.index]);
    } else if (parameter.kind == Parameter::Kind::kCaptured) {
      builder.Define(parameter.value, externals[program.array_arguments + parameter.index]);
    } else {
      builder.DefineNumber(parameter, sizes);
    }
  }
  builder.Add(program.instructions);
  return builder.Outputs();
}

}  // namespace sw::program
