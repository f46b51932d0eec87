// A call of an op whose arguments have been checked against its parameters.
#pragma once

#include "core/function/function.h"
#include "core/function/signature.h"

namespace sw {

// The arguments apart from the arrays themselves, which it knows by their places in the call.
class ArgumentPattern {
 public:
  // Builds the op on the values that stand for the call's arrays. `base` has the rest of the call.
  Operands Build(const Op& op, std::span<const Operand> arrays, OpCall base) const;
  Tensors Measure(const Op& op, std::span<const Operand> arrays, Graph& graph) const;

 private:
  friend class ParsedCall;

  struct Array {
    int index;  // -1 for a null
  };
  using Arrays = std::vector<Array>;
  using Item = std::variant<std::monostate, Array, Arrays, Scalar, bool, int64_t, Dims,
                            std::vector<Dims>, DType, std::string>;

  std::vector<Argument> Bind(const Op& op, std::span<const Operand> arrays, Graph& graph) const;

  absl::InlinedVector<Item, 4> items_;
  absl::InlinedVector<Array, 1> destinations_;
};

class ParsedCall {
 public:
  // Unless it `keeps_floats`, those that are operands become run-time floats.
  ParsedCall(const Op& op, const Call& call, DeviceChoice& device, bool keeps_floats);

  // Adds all that a plan depends on, but for the aliases.
  void AddTo(Key& key) const;

  ArgumentPattern pattern;
  Views arrays;  // the destinations last
  Floats floats;
  bool writes;

 private:
  using Item = ArgumentPattern::Item;

  // Nothing if the slot is of the wrong kind.
  std::optional<Item> Parse(const Parameter& parameter, const Slot& slot);
  ArgumentPattern::Array AddArray(View* view);
  std::optional<Item> ParseArrays(const Slot& slot, bool allows_null);
  std::optional<Item> ParseScalar(const Slot& slot, bool keeps_floats);

  DeviceChoice& device_;
  const bool keeps_floats_;
};

// Fails on too many arguments, and on a missing one that has no default.
void CheckArgumentCount(const Op& op, std::span<const Slot> arguments);
// Null unless the slot holds a device or a string. Fails if that names none.
Device* DeviceIn(const Slot& slot);

}  // namespace sw
