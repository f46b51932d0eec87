// The table of built-in ops: the one source for calls by name, introspection and the bindings.
//
// An op is its parameters and a function that checks them and adds nodes to a graph. No target and
// no driver knows any op.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "core/compiler/graph.h"
#include "stridewise/function.h"

namespace sw {

struct Parameter {
  const char* name;
  sw_parameter_type type;
  const char* default_value = nullptr;  // as Python spells it
};

// An argument as its parameter's type has it. A missing one, or a device, is a monostate.
using Argument = std::variant<std::monostate, Operand, bool, Dims, DType>;

struct OpCall {
  Graph& graph;
  std::span<const Argument> arguments;
  // The destination's, if there is one. Scalars take it when there is no array to follow.
  std::optional<DType> destination_dtype;
  // Within a fused function, arithmetic on floats alone gives a float, as it does in the caller's
  // own language.
  bool keeps_scalars;

  const Operand& operand(size_t i) const { return std::get<Operand>(arguments[i]); }
  const Tensor& tensor(size_t i) const { return std::get<Tensor>(operand(i)); }
  template <typename T>
  std::optional<T> option(size_t i) const {
    const T* value = std::get_if<T>(&arguments[i]);
    return value == nullptr ? std::nullopt : std::optional<T>(*value);
  }
};

struct Op {
  const char* name;
  const char* summary;
  std::vector<Parameter> parameters;
  std::function<Operand(const OpCall&)> build;
  bool is_elementwise = false;  // so its result may be broadcast to a destination
};

// By name.
std::span<const Op> AllOps();
const Op& FindOp(std::string_view name);

// Builds the op, and writes its result to the destination if there is one.
Operand BuildOp(const Op& op, OpCall call, const Tensor* destination);
// Fails unless the result fits the destination without loss.
void AssignResult(Graph& graph, const Tensor& destination, const Operand& result,
                  bool may_broadcast);

// The parts of the table.
void AddElementwiseOps(std::vector<Op>& ops);
void AddReductionOps(std::vector<Op>& ops);
void AddArrayOps(std::vector<Op>& ops);

}  // namespace sw
