#include "core/function/inline.h"

#include <algorithm>

namespace sw {

using program::Primitive;
using program::ValueId;

Inliner::Inliner(const program::Program& program, Trace& trace)
    : program_(program),
      trace_(trace),
      placeholders_(program.values.size()),
      numbers_(program.values.size(), -1) {
  for (const program::Parameter& parameter : program.parameters) {
    if (parameter.kind != program::Parameter::Kind::kCaptured) continue;
    Bind(parameter.value, trace.Capture(program.captured[parameter.index]));
  }
}

void Inliner::Bind(ValueId parameter, Ref<View> placeholder) {
  if (!placeholders_[parameter]) {
    numbers_[parameter] = trace_.ValueOf(*placeholder);
    placeholders_[parameter] = std::move(placeholder);
    return;
  }
  trace_.Record(OpOf(Primitive::kExpectEqual),
                {{Attributes::OperandIndex{0}, Attributes::OperandIndex{1}}},
                std::array{placeholders_[parameter].get(), placeholder.get()});
}

void Inliner::BindArray(ValueId parameter, View& array, const program::Spec& spec,
                        std::span<const std::string> size_names) {
  Bind(parameter, Ref<View>::Retain(&array));
  const Attributes::OperandIndex first{0};
  if (HasUnknownExtent(array.layout().shape)) {
    trace_.Record(OpOf(Primitive::kExpectShape), {{first, program_.values[parameter].shape}},
                  std::array{&array});
  }
  for (int64_t axis = 0; axis < std::ssize(spec.extents()); ++axis) {
    const auto* name = std::get_if<std::string>(&spec.extents()[axis]);
    if (name == nullptr) continue;
    // The named sizes are a program's first parameters.
    Bind(program_.parameters[std::ranges::find(size_names, *name) - size_names.begin()].value,
         trace_.Record(OpOf(Primitive::kExtent), {{first, axis}}, std::array{&array}).front());
  }
}

std::vector<Ref<View>> Inliner::Run() {
  for (const program::Instruction& instruction : program_.instructions) Record(instruction);
  std::vector<Ref<View>> outputs;
  outputs.reserve(program_.outputs.size());
  for (const ValueId value : program_.outputs) outputs.push_back(placeholders_[value]);
  return outputs;
}

void Inliner::Record(const program::Instruction& instruction) {
  Views operands;
  for (const ValueId value : instruction.operands) operands.push_back(placeholders_[value].get());
  std::vector<program::Region> regions;
  regions.reserve(instruction.regions.size());
  for (const program::Region& region : instruction.regions) regions.push_back(Renumbered(region));
  std::vector<Ref<View>> results = trace_.Record(*instruction.op, instruction.attributes, operands,
                                                 instruction.owner, std::move(regions));
  CheckResultCount(instruction, results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const program::Value& traced = program_.values[instruction.results[i]];
    CheckRank(traced, results[i]->layout().shape);
    // This device may have other default dtypes.
    if (results[i]->dtype() != traced.dtype) {
      results[i] =
          trace_
              .Record(FindOp("astype"), {{Attributes::OperandIndex{0}, traced.dtype, {}, {}}},
                      std::array{results[i].get()})
              .front();
    }
    Bind(instruction.results[i], std::move(results[i]));
  }
}

program::Region Inliner::Renumbered(const program::Region& region) {
  program::Region copy{.parameters = region.parameters, .results = region.results};
  DefineHidden(copy.parameters);
  for (const program::Instruction& original : region.instructions) {
    program::Instruction& instruction = copy.instructions.emplace_back(original);
    for (ValueId& operand : instruction.operands) operand = numbers_[operand];
    for (program::Region& inner : instruction.regions) inner = Renumbered(inner);
    DefineHidden(instruction.results);
  }
  for (ValueId& result : copy.results) result = numbers_[result];
  return copy;
}

void Inliner::DefineHidden(program::ValueIds& values) {
  for (ValueId& value : values) {
    program::Value type = program_.values[value];
    type.base = numbers_[type.base];
    numbers_[value] = trace_.AddHiddenValue(std::move(type));
    value = numbers_[value];
  }
}

}  // namespace sw
