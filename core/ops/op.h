// The table of built-in ops: the one source for calls by name, introspection, the bindings and the
// reference in docs/.
//
// An op is its parameters and a function that checks them and adds nodes to a graph. No target and
// no driver knows any op.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/compiler/graph/graph.h"
#include "core/language/elementwise_op.h"
#include "core/list.h"
#include "stridewise/function.h"

namespace sw {

struct Parameter {
  const char* name;
  sw_parameter_type type;
  const char* default_value = nullptr;  // as Python spells it
  bool is_variadic = false;
  // AllOps also sets it on bools and devices, and on all after such a one or a variadic one.
  bool is_keyword_only = false;
};

constexpr Parameter KeywordOnly(Parameter parameter) {
  parameter.is_keyword_only = true;
  return parameter;
}

using Tensors = std::vector<Tensor>;
using Indices = std::vector<std::optional<Tensor>>;

// An argument as its parameter's type has it; a missing one, or a device, is a monostate.
//
//   ARRAY, OPERAND, NUMBER  Operand    INTEGERS       Dims
//   ARRAYS                  Tensors    INTEGER_LISTS  int64_t, Dims or vector<Dims>, by its depth
//   INDICES                 Indices
using Argument = std::variant<std::monostate, Operand, bool, int64_t, Dims, std::vector<Dims>,
                              DType, std::string, Tensors, Indices>;

// A branch or a loop's body. A call adds its nodes to the graph, for the given values of its
// parameters, and returns its results.
using RegionBuilder = std::function<std::vector<Operand>(std::span<const Operand>)>;

struct OpCall {
  Graph& graph;
  std::span<const Argument> arguments;
  // The destination's, if there is one. Scalars take it when there is no array to follow.
  std::optional<DType> destination_dtype;
  // Within a fused function, arithmetic on floats alone gives a float, as it does in the caller's
  // own language.
  bool keeps_scalars = false;
  bool is_traced = false;  // as an instruction of a program, rather than run at once
  // Whether the graph will never run. It needs the results' types and the op's checks, but an op
  // whose nodes grow in number with its sizes may leave out those that only compute.
  bool wants_only_types = false;
  // What Op::measure gave, if anything: the values of its first array, and its other arrays.
  DimSpan counts;
  std::span<const Tensor> measured;
  std::span<const RegionBuilder> regions;

  const Operand& operand(size_t i) const { return std::get<Operand>(arguments[i]); }
  const Tensor& tensor(size_t i) const { return std::get<Tensor>(operand(i)); }
  template <typename T>
  const T& get(size_t i) const {
    return std::get<T>(arguments[i]);
  }
  template <typename T>
  std::optional<T> option(size_t i) const {
    const T* value = std::get_if<T>(&arguments[i]);
    return value == nullptr ? std::nullopt : std::optional<T>(*value);
  }
};

// An op's results; most have one.
struct Operands : std::vector<Operand> {
  Operands(Operand one) : vector{std::move(one)} {}
  Operands(Tensor one) : vector{std::move(one)} {}
  Operands(const Tensors& all) : vector(all.begin(), all.end()) {}
};

struct Op {
  enum class Kind : uint8_t {
    kPlain,
    kElementwise,  // so its result may be broadcast to a destination
    kAssignment,   // likewise; its first argument goes straight to a destination
    kInPlace,      // writes to its first argument, and returns that
    // A device parameter may name another device than that of the first argument, of which only
    // the dtype and shape matter, or which is moved there.
    kLikeFirst,
    kConversion,
    kLaunch,   // a user's kernel, which may write to all its arrays and has no result
    kControl,  // a loop or a choice, which has regions
  };

  // What a trace does with it where a mask has chosen elements (function/masked.h). The kinds that
  // work element by element need none.
  enum class Masking : uint8_t {
    kRefuses,
    kIndexes,  // Its second argument may hold the mask.
    // The rest are reductions. All can reduce the axes that a mask leaves, and this one only those.
    kReducesOtherAxes,
    kIgnoresFalse,  // or zero, which takes the place of what is not chosen
    kIgnoresTrue,
    kAverages,
  };

  const char* name;
  const char* summary;
  std::vector<Parameter> parameters;
  std::function<Operands(const OpCall&)> build;
  Kind kind = Kind::kPlain;

  // For results whose shapes may depend on values. It runs first, and gives nothing if they do not
  // in this call. Otherwise it gives an array of counts, in the default integer dtype, which the
  // host reads for `build`, and then any other arrays that `build` can use.
  std::function<Tensors(const OpCall&)> measure;
  // Instead of `build`, for a question about dtypes and shapes. Has a slot for each parameter.
  std::function<std::vector<Slot>(std::span<const Slot>, const DeviceTraits&)> answer;

  std::vector<const char*> result_names;  // if there is a fixed number above one
  bool has_any_number_of_results = false;
  sw_kind result_kind = SW_KIND_VIEW;
  bool is_uninitialized = false;  // of its result
  // Whether it only moves elements, and so takes the dtypes that nothing computes in.
  bool only_moves = false;
  // Whether it depends on the strides if its result is a view of its first argument.
  bool copies_if_it_must = false;
  // Whether it may refuse strides or sizes, so that a program keeps it even if it is unused.
  bool is_guard = false;
  Arithmetic arithmetic = Arithmetic::kOther;
  Masking masking = Masking::kRefuses;

  bool takes_destinations() const { return kind != Kind::kInPlace && !is_uninitialized && !answer; }
  int32_t result_count() const {
    if (has_any_number_of_results) return -1;
    return result_names.empty() ? 1 : static_cast<int32_t>(result_names.size());
  }
};

// Marks a row as one that only moves elements.
inline Op Moving(Op op) {
  op.only_moves = true;
  return op;
}

// By name.
std::span<const Op> AllOps();
const Op& FindOp(std::string_view name);
// The FindElementwiseOp for kernels.
const ElementwiseOp* FindKernelOp(std::string_view name);

// Builds the op, and writes its results to those destinations that there are.
Operands BuildOp(const Op& op, OpCall call, std::span<const std::optional<Tensor>> destinations);
// A result as it is now, whatever is written to destinations first.
Operand Snapshot(Graph& graph, const Operand& result);
// Fails unless the cast to the destination's dtype is one of NumPy's same_kind.
void CheckAssignable(const Graph& graph, DType destination, const Operand& result);
// Checks that, too.
void AssignResult(Graph& graph, const Tensor& destination, const Operand& result,
                  bool may_broadcast);

// Nothing if the slot holds no integer, or for the second, neither that nor a list of them.
std::optional<int64_t> IntegerIn(const Slot& slot);
std::optional<Dims> IntegersIn(const Slot& slot);

// The parts of the table.
void AddArrayOps(std::vector<Op>& ops);
void AddCreationOps(std::vector<Op>& ops);
void AddCumulativeOps(std::vector<Op>& ops);
void AddDTypeOps(std::vector<Op>& ops);
void AddElementwiseOps(std::vector<Op>& ops);
void AddIndexingOps(std::vector<Op>& ops);
void AddManipulationOps(std::vector<Op>& ops);
void AddProductOps(std::vector<Op>& ops);
void AddRandomOps(std::vector<Op>& ops);
void AddReductionOps(std::vector<Op>& ops);
void AddSearchingOps(std::vector<Op>& ops);
void AddSetOps(std::vector<Op>& ops);
void AddSortingOps(std::vector<Op>& ops);
void AddStatisticsOps(std::vector<Op>& ops);

}  // namespace sw
