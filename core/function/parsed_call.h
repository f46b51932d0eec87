// A call of an op whose arguments have been checked against its parameters.
#pragma once

#include "core/function/function.h"
#include "core/function/signature.h"
#include "core/program/attributes.h"

namespace sw {

class ParsedCall {
 public:
  // Unless it `keeps_floats`, those that are operands become run-time floats.
  ParsedCall(const Op& op, const Call& call, DeviceChoice& device, bool keeps_floats);

  Attributes attributes;
  Views arrays;  // the destinations last

 private:
  using Item = Attributes::Item;

  // Nothing if the slot is of the wrong kind.
  std::optional<Item> Parse(const Parameter& parameter, const Slot& slot);
  std::optional<Item> ParseSizes(sw_parameter_type type, const Slot& slot);
  Attributes::OperandIndex AddArray(View* view);
  std::optional<Item> ParseArrays(const Slot& slot, bool allows_null);
  std::optional<Item> ParseScalar(const Slot& slot, bool keeps_floats);

  DeviceChoice& device_;
  const bool keeps_floats_;
  int float_count_ = 0;
};

// A size, or a list of integers and sizes, whose placeholders are appended to `operands`. Nothing
// if the slot holds anything else.
std::optional<Attributes::Sizes> SizesIn(const Slot& slot, Views& operands);

// Fails on too many arguments, and on a missing one that has no default.
void CheckArgumentCount(const Op& op, std::span<const Slot> arguments);
// Null unless the slot holds a device or a string. Fails if that names none.
Device* DeviceIn(const Slot& slot);

}  // namespace sw
