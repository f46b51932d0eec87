#include "core/function/parsed_call.h"

#include <algorithm>

#include "core/device/choice.h"
#include "core/device/device.h"

namespace sw {
namespace {

const char* Describe(sw_parameter_type type) {
  switch (type) {
    case SW_PARAMETER_ARRAY: return "an array";
    case SW_PARAMETER_OPERAND: return "an array or a number";
    case SW_PARAMETER_BOOL: return "a bool";
    case SW_PARAMETER_INTEGERS: return "an integer or a list of integers";
    case SW_PARAMETER_DTYPE: return "a dtype";
    case SW_PARAMETER_INTEGER: return "an integer";
    case SW_PARAMETER_NUMBER: return "a real number";
    case SW_PARAMETER_STRING: return "a string";
    case SW_PARAMETER_ARRAYS: return "a list of arrays";
    case SW_PARAMETER_INDICES: return "a list of arrays and nulls";
    case SW_PARAMETER_INTEGER_LISTS: return "an integer or a list of integers or of their lists";
    default: return "a device or its name";
  }
}

[[noreturn]] void Refuse(const Parameter& parameter, const Slot& slot) {
  const View* view = ObjectIn<View>(slot);
  if (view != nullptr && view->placeholder().is_float && parameter.type == SW_PARAMETER_NUMBER) {
    Fail(SW_WRONG_TYPE, "argument '", parameter.name, "' must be known while tracing, but a ",
         "float argument of a fused function has no value until it runs");
  }
  Fail(SW_WRONG_TYPE, "argument '", parameter.name, "' must be ", Describe(parameter.type),
       ", not ", DescribeKind(KindOf(slot)));
}

std::optional<std::vector<Dims>> IntegerListsIn(const List& list) {
  std::vector<Dims> lists;
  for (const Slot& item : list.slots()) {
    std::optional<Dims> integers = IntegersIn(item);
    if (!integers) return std::nullopt;
    lists.push_back(*std::move(integers));
  }
  return lists;
}

// Null unless the slot holds a size.
View* SizeIn(const Slot& slot) {
  View* view = ObjectIn<View>(slot);
  return view != nullptr && view->placeholder().is_size ? view : nullptr;
}

template <typename T>
std::optional<T> ValueIn(const Slot& slot) {
  const T* value = std::get_if<T>(&slot);
  return value == nullptr ? std::nullopt : std::optional<T>(*value);
}

}  // namespace

std::optional<Attributes::Sizes> SizesIn(const Slot& slot, Views& operands) {
  const List* list = ObjectIn<List>(slot);
  Attributes::Sizes sizes;
  for (const Slot& item : list != nullptr ? std::span(list->slots()) : std::span(&slot, 1)) {
    if (const std::optional<int64_t> fixed = IntegerIn(item)) {
      sizes.emplace_back(*fixed);
    } else if (View* size = SizeIn(item)) {
      sizes.emplace_back(Attributes::OperandIndex{static_cast<int>(operands.size())});
      operands.push_back(size);
    } else {
      return std::nullopt;
    }
  }
  return sizes;
}

void CheckArgumentCount(const Op& op, std::span<const Slot> arguments) {
  if (arguments.size() > op.parameters.size()) {
    Fail(SW_WRONG_TYPE, "takes at most ", op.parameters.size(), " arguments, not ",
         arguments.size());
  }
  for (size_t i = 0; i < op.parameters.size(); ++i) {
    if (op.parameters[i].default_value != nullptr) continue;
    if (i >= arguments.size() || KindOf(arguments[i]) == SW_KIND_NULL) {
      Fail(SW_WRONG_TYPE, "argument '", op.parameters[i].name, "' is missing");
    }
  }
}

Device* DeviceIn(const Slot& slot) {
  const auto* name = std::get_if<std::string>(&slot);
  return name != nullptr ? &FindDevice(*name) : ObjectIn<Device>(slot);
}

ParsedCall::ParsedCall(const Op& op, const Call& call, DeviceChoice& device, bool keeps_floats)
    : device_(device), keeps_floats_(keeps_floats) {
  CheckArgumentCount(op, call.arguments);
  for (size_t i = 0; i < op.parameters.size(); ++i) {
    if (i >= call.arguments.size() || KindOf(call.arguments[i]) == SW_KIND_NULL) {
      attributes.items.emplace_back();
    } else if (std::optional<Item> item = Parse(op.parameters[i], call.arguments[i])) {
      attributes.items.push_back(*std::move(item));
    } else if (std::optional<Item> sizes = ParseSizes(op.parameters[i].type, call.arguments[i])) {
      attributes.items.push_back(*std::move(sizes));
    } else {
      Refuse(op.parameters[i], call.arguments[i]);
    }
  }
  for (size_t i = 0; i < call.destinations.size(); ++i) {
    attributes.destinations.push_back(AddArray(call.destination(i)));
  }
}

std::optional<ParsedCall::Item> ParsedCall::Parse(const Parameter& parameter, const Slot& slot) {
  View* view = ObjectIn<View>(slot);
  switch (parameter.type) {
    case SW_PARAMETER_ARRAY:
      return view != nullptr ? std::optional<Item>(AddArray(view)) : std::nullopt;
    case SW_PARAMETER_OPERAND:
      return view != nullptr ? AddArray(view) : ParseScalar(slot, keeps_floats_);
    case SW_PARAMETER_NUMBER:
      // A bool here was meant for another parameter, as `keepdims` follows `correction`.
      if (KindOf(slot) == SW_KIND_BOOL || KindOf(slot) == SW_KIND_COMPLEX) return std::nullopt;
      return ParseScalar(slot, true);
    case SW_PARAMETER_BOOL: return ValueIn<bool>(slot);
    case SW_PARAMETER_DTYPE: return ValueIn<DType>(slot);
    case SW_PARAMETER_STRING: return ValueIn<std::string>(slot);
    case SW_PARAMETER_INTEGERS: return IntegersIn(slot);
    case SW_PARAMETER_INTEGER_LISTS:
      if (const List* list = ObjectIn<List>(slot)) {
        std::optional<Item> flat = IntegersIn(slot);
        return flat ? flat : IntegerListsIn(*list);
      }
      [[fallthrough]];
    case SW_PARAMETER_INTEGER: return IntegerIn(slot);
    case SW_PARAMETER_ARRAYS:
    case SW_PARAMETER_INDICES: return ParseArrays(slot, parameter.type == SW_PARAMETER_INDICES);
    default: break;
  }
  Device* device = DeviceIn(slot);
  if (device == nullptr) return std::nullopt;
  device_.Require(*device);
  return Item();
}

std::optional<ParsedCall::Item> ParsedCall::ParseSizes(sw_parameter_type type, const Slot& slot) {
  if (type == SW_PARAMETER_INTEGERS) return SizesIn(slot, arrays);
  const bool takes_lists = type == SW_PARAMETER_INTEGER_LISTS;
  if (type != SW_PARAMETER_INTEGER && type != SW_PARAMETER_NUMBER && !takes_lists) return {};
  if (View* size = SizeIn(slot)) return AddArray(size);
  const List* list = ObjectIn<List>(slot);
  if (list == nullptr || !takes_lists) return std::nullopt;
  if (std::ranges::none_of(list->slots(), ObjectIn<List>)) return SizesIn(slot, arrays);
  std::vector<Attributes::Sizes> lists;
  for (const Slot& item : list->slots()) {
    std::optional<Attributes::Sizes> sizes = SizesIn(item, arrays);
    if (!sizes) return std::nullopt;
    lists.push_back(*std::move(sizes));
  }
  return lists;
}

Attributes::OperandIndex ParsedCall::AddArray(View* view) {
  if (view == nullptr) return {-1};
  arrays.push_back(view);
  return {static_cast<int>(arrays.size()) - 1};
}

std::optional<ParsedCall::Item> ParsedCall::ParseArrays(const Slot& slot, bool allows_null) {
  const List* list = ObjectIn<List>(slot);
  if (list == nullptr) return std::nullopt;
  Attributes::OperandIndices items;
  for (const Slot& item : list->slots()) {
    View* view = ObjectIn<View>(item);
    if (view == nullptr && !(allows_null && KindOf(item) == SW_KIND_NULL)) {
      Fail(SW_WRONG_TYPE, "item ", items.size(), " of a list of arrays is ",
           DescribeKind(KindOf(item)));
    }
    items.push_back(AddArray(view));
  }
  return items;
}

std::optional<ParsedCall::Item> ParsedCall::ParseScalar(const Slot& slot, bool keeps_floats) {
  if (const auto* value = std::get_if<bool>(&slot)) return Scalar(*value);
  if (const auto* value = std::get_if<int64_t>(&slot)) return Scalar(*value);
  if (const auto* value = std::get_if<uint64_t>(&slot)) return Scalar(*value);
  if (const auto* value = std::get_if<Complex>(&slot)) return Scalar(*value);
  const auto* value = std::get_if<double>(&slot);
  if (value == nullptr) return std::nullopt;
  if (keeps_floats) return Scalar(*value);
  return Scalar(RuntimeFloat{float_count_++});
}

}  // namespace sw
