// What a trace tells its body about sizes, and the checks that it records in return.

#include "core/function/size_formula.h"
#include "core/function/trace.h"

namespace sw {

using program::Primitive;
using program::ValueId;

bool Trace::MayDependOnSizes(const program::Instruction& instruction) const {
  if (draft_.size_names.empty()) return false;
  const std::vector<program::Value>& values = draft_.program.values;
  const auto is_unknown = [&](ValueId value) { return HasUnknownExtent(values[value].shape); };
  bool depends = std::ranges::any_of(instruction.operands, is_unknown);
  for (const program::Region& region : instruction.regions) {
    depends = depends || std::ranges::any_of(region.results, is_unknown);
  }
  // Among operands, a size is only a number.
  for (size_t i = 0; i < instruction.attributes.items.size(); ++i) {
    if (ParameterOf(*instruction.op, i).type == SW_PARAMETER_OPERAND) continue;
    ForEachOperand(instruction.attributes.items[i], [&](Attributes::OperandIndex operand) {
      depends =
          depends || (operand.index >= 0 && values[instruction.operands[operand.index]].is_size());
    });
  }
  return depends;
}

uint32_t Trace::SizesBehind(ValueId result, const program::Instruction& instruction) {
  if (draft_.size_names.empty()) return 0;
  if (instruction.op == &OpOf(Primitive::kExtent)) {
    return SampledSize(*samples_, result).Dependencies();
  }
  const auto* tensor = std::get_if<Tensor>(&samples_->first().values[result]);
  if (tensor != nullptr && tensor->layout.rank() > 0) return 0;
  uint32_t sizes = 0;
  for (const ValueId operand : instruction.operands) {
    if (facts_[operand].from_sizes == 0) return 0;
    sizes |= facts_[operand].from_sizes;
  }
  return sizes;
}

std::vector<Slot> Trace::ShapeOf(View& view) {
  const ValueId value = ValueOf(view);
  if (const auto found = shapes_.find(value); found != shapes_.end()) return found->second;
  const Dims& known = view.layout().shape;
  std::vector<Slot> shape(known.begin(), known.end());
  const std::vector<program::Parameter>& parameters = draft_.program.parameters;
  const auto parameter =
      std::ranges::lower_bound(parameters, value, {}, &program::Parameter::value);
  const bool is_parameter = parameter != parameters.end() && parameter->value == value;
  Dims expected(known.size(), SW_UNKNOWN_EXTENT);
  for (int64_t axis = 0; axis < std::ssize(known); ++axis) {
    if (known[axis] != SW_UNKNOWN_EXTENT) continue;
    if (is_parameter) {
      const auto& spec = std::get<program::Spec>(draft_.sources[parameter - parameters.begin()]);
      shape[axis] = AddParameter({std::get<std::string>(spec.extents()[axis]), DType::kInt64});
    } else if (const std::optional<int64_t> fixed =
                   SampledSize(samples(), value, axis).Constant()) {
      shape[axis] = expected[axis] = *fixed;
    } else {
      const Attributes attributes{{Attributes::OperandIndex{0}, axis}};
      shape[axis] = Record(OpOf(Primitive::kExtent), attributes, std::array{&view}).front();
    }
  }
  if (std::ranges::count(expected, SW_UNKNOWN_EXTENT) < std::ssize(expected)) {
    Record(OpOf(Primitive::kExpectShape), {{Attributes::OperandIndex{0}, expected}},
           std::array{&view});
  }
  return shapes_[value] = std::move(shape);
}

bool Trace::AssumeEqual(View& a, View& b) {
  if (ValueOf(a) == ValueOf(b)) return true;
  if (SampledSize(samples(), ValueOf(a)) != SampledSize(samples(), ValueOf(b))) return false;
  Record(OpOf(Primitive::kExpectEqual),
         {{Attributes::OperandIndex{0}, Attributes::OperandIndex{1}}}, std::array{&a, &b});
  return true;
}

std::optional<int64_t> Trace::KnownSize(View& size) {
  if (!draft_.size_names.empty()) return std::nullopt;
  return SampledSize(samples(), ValueOf(size)).Constant();
}

program::Spec Trace::SpecOf(View& view) {
  const ValueId value = ValueOf(view);
  program::Spec spec{.dtype = view.dtype()};
  if (draft_.program.values[value].is_number) return spec;
  std::vector<program::Spec::Extent>& shape = spec.shape.emplace(view.layout().rank());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const SampledSize extent(samples(), value, axis);
    if (const std::optional<int64_t> fixed = extent.Constant()) {
      shape[axis] = *fixed;
    } else if (std::optional<std::string> formula = extent.Formula(draft_.size_names)) {
      shape[axis] = *std::move(formula);
    }
  }
  return spec;
}

std::string Trace::SizeText(View& size) {
  const ValueId value = ValueOf(size);
  const std::span<const std::string> names = draft_.size_names;
  return SampledSize(samples(), value)
      .Formula(names)
      .value_or(absl::StrCat("<a size that depends on ", NamesText(names, facts_[value].from_sizes),
                             ">"));
}

void Trace::RefuseToReadSize(const View& view) {
  if (view.placeholder().trace != id_ || IsMasked(view)) return;
  const uint32_t sizes = facts_[view.placeholder().value].from_sizes;
  if (sizes == 0) return;
  Fail(SW_INVALID_STATE, "this depends on the size ", NamesText(draft_.size_names, sizes),
       ", which is not known until the program is called. Compute with + - * // % and minimum, "
       "choose with cond, ",
       "loop with fori_loop, or give it a number in the spec");
}

}  // namespace sw
