#include "core/ops/control.h"

#include <algorithm>

#include "core/base/hash_tables.h"
#include "core/compiler/graph/control.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"

namespace sw {
namespace {

using Kind = Control::Kind;

std::string ToText(const ArrayType& type) {
  return absl::StrCat(Name(type.dtype), " of shape ", ToString(type.shape));
}

// `first` and `second` say where the types come from, as in "the body is given".
void CheckAlike(const char* first, const ArrayTypes& some, const char* second,
                const ArrayTypes& others) {
  if (some.size() != others.size()) {
    Fail(SW_WRONG_TYPE, first, " ", some.size(), " arrays, but ", second, " ", others.size());
  }
  for (size_t i = 0; i < some.size(); ++i) {
    if (some[i].dtype == others[i].dtype && some[i].shape == others[i].shape) continue;
    Fail(some[i].dtype == others[i].dtype ? SW_INVALID_ARGUMENT : SW_WRONG_TYPE, "as array ", i,
         ", ", first, " ", ToText(some[i]), ", but ", second, " ", ToText(others[i]));
  }
}

ArrayTypes TypesOf(const Tensors& tensors) {
  ArrayTypes types;
  for (const Tensor& tensor : tensors) types.push_back({tensor.dtype, tensor.shape()});
  return types;
}

Tensors AddRegion(Graph& graph, const RegionBuilder& region, const Tensors& arguments) {
  Tensors results;
  for (const Operand& result : region(Operands(arguments))) {
    results.push_back(AsTensor(graph, result));
  }
  return results;
}

Tensor ToFlag(Graph& graph, const Operand& value) {
  const Tensor flag = AsTensor(graph, value);
  CheckFlag(flag.shape());
  return Converted(graph, flag, DType::kBool);
}

// A float is left for the run to check, since a binding may pass an integer that varies as one.
Operand ToBound(Graph& graph, const Operand& value) {
  if (const auto* tensor = std::get_if<Tensor>(&value)) {
    CheckBound({tensor->dtype, tensor->shape()});
  } else if (IsComplex(std::get<Scalar>(value))) {
    CheckBound({ResultType({&value, 1}, graph.device()), {}});
  }
  return value;
}

// Whether a new array could have its layout and its properties.
bool IsPlain(const Graph& graph, const Tensor& tensor) {
  return IsDense(tensor.layout) && !tensor.read_only && graph.storages()[tensor.storage].is_aligned;
}

bool CanName(const Graph& graph, const Tensor& reference, const Tensor& source) {
  if (reference.read_only != source.read_only) return false;
  if (source.layout.count() == 0) return true;
  for (size_t axis = 0; axis < source.layout.rank(); ++axis) {
    const bool differs = reference.layout.strides[axis] != source.layout.strides[axis];
    if (differs && source.shape()[axis] > 1) return false;
  }
  return graph.storages()[source.storage].is_aligned ||
         !graph.storages()[reference.storage].is_aligned;
}

// The references of one construct: a loop's state, or the results of a choice.
//
// Each takes the layout of the first array that is bound to it, and a later array with another
// layout is copied. No copy can have gaps or repeats, so if the first array has them, the construct
// is built again with a dense reference.
class References {
 public:
  explicit References(Graph& graph) : graph_(graph), first_node_(graph.nodes().size()) {}

  const Tensors& tensors() const { return references_; }

  void Open(Control control) {
    first_storage_ = control.first_storage = static_cast<int>(graph_.storages().size());
    graph_.Add(std::move(control));
  }

  void BindFirst(const Tensors& sources) {
    must_be_plain_.resize(sources.size());
    for (size_t i = 0; i < sources.size(); ++i) {
      const Tensor& source = sources[i];
      const Tensor plain = {-1, source.dtype, DenseLike(source.layout)};
      const bool is_aligned = must_be_plain_[i] || graph_.storages()[source.storage].is_aligned;
      references_.push_back(graph_.Reference(must_be_plain_[i] ? plain : source, is_aligned));
    }
    Bind(sources);
  }

  // Returns false, having taken the construct out of the graph, if it must be built again.
  bool BindAgain(const Tensors& sources) {
    bool fits = true;
    for (size_t i = 0; i < sources.size(); ++i) {
      if (CanName(graph_, references_[i], sources[i]) || IsPlain(graph_, references_[i])) continue;
      must_be_plain_[i] = true;
      fits = false;
    }
    fits ? Bind(sources) : StartOver();
    return fits;
  }

 private:
  void Bind(const Tensors& sources) {
    HashMap<int, int> uses;  // by storage
    for (const Tensor& source : sources) ++uses[source.storage];
    Control bind{Kind::kBind};
    for (size_t i = 0; i < sources.size(); ++i) {
      const Tensor& source = sources[i];
      const Storage& storage = graph_.storages()[source.storage];
      const bool is_fresh =
          source.storage >= first_storage_ && !storage.is_external && !storage.is_reference;
      Control::Binding& binding = bind.bindings.emplace_back(references_[i], source, is_fresh);
      if (CanName(graph_, references_[i], source)) continue;
      if (!is_fresh || uses[source.storage] > 1) binding.original = source;
      binding.source = graph_.Copy(source, references_[i].layout);
    }
    graph_.Add(std::move(bind));
  }

  void StartOver() {
    // Each level of nesting may double the work, which leaves its storages behind.
    constexpr size_t kMostStorages = 1'000'000;
    if (graph_.storages().size() > kMostStorages) {
      Fail(SW_INVALID_ARGUMENT, "too many nested loops and branches change the strides of their ",
           "arrays; pass copies");
    }
    graph_.ForgetNodes(first_node_);
    references_.clear();
    first_storage_ = INT32_MAX;
  }

  Graph& graph_;
  const size_t first_node_;
  int first_storage_ = INT32_MAX;
  Tensors references_;
  std::vector<bool> must_be_plain_;
};

// `step` adds what comes between the loop's two markers, and returns the next state.
Tensors AddLoop(Graph& graph, const Control& opening, const Tensors& initial,
                const std::function<Tensors(const Tensors&)>& step) {
  References state(graph);
  Tensors next;
  do {
    state.BindFirst(initial);
    state.Open(opening);
    next = step(state.tensors());
    CheckState(TypesOf(initial), TypesOf(next));
  } while (!state.BindAgain(next));
  graph.Add(Control{Kind::kEnd});
  Tensors results = state.tensors();
  for (size_t i = 0; i < results.size(); ++i) {
    if (next[i] == results[i]) results[i] = initial[i];
  }
  return results;
}

Operands WhileLoop(const OpCall& call) {
  Graph& graph = call.graph;
  return AddLoop(graph, {Kind::kLoop}, call.get<Tensors>(0), [&](const Tensors& state) {
    const Tensors flags = AddRegion(graph, call.regions[0], state);
    if (flags.size() != 1) Fail(SW_WRONG_TYPE, "keep_going must return one flag");
    graph.Add(Control{Kind::kWhile, {ToFlag(graph, flags[0])}});
    return AddRegion(graph, call.regions[1], state);
  });
}

Operands CountedLoop(const OpCall& call) {
  Graph& graph = call.graph;
  // A body that never runs need not suit the sizes, as `x[i]` does not suit an empty x.
  const auto* start = std::get_if<int64_t>(std::get_if<Scalar>(&call.operand(0)));
  const auto* stop = std::get_if<int64_t>(std::get_if<Scalar>(&call.operand(1)));
  if (start != nullptr && stop != nullptr && *start >= *stop) return call.get<Tensors>(2);
  const RuntimeFloat counter = ReserveCounter(graph);
  const Control opening{
      .kind = Kind::kFor,
      .operands = {ToBound(graph, call.operand(0)), ToBound(graph, call.operand(1))},
      .counter = counter};
  return AddLoop(graph, opening, call.get<Tensors>(2), [&](Tensors arguments) {
    const Input input{Scalar(counter), graph.device().DefaultInteger()};
    arguments.insert(arguments.begin(), graph.Map(input.as, {&input, 1}, nullptr, 1));
    return AddRegion(graph, call.regions[0], arguments);
  });
}

Operands Choice(const OpCall& call) {
  Graph& graph = call.graph;
  // A flag that follows from sizes is known by now, and the other branch need not suit them.
  if (const auto* known = std::get_if<Scalar>(&call.operand(0));
      known != nullptr && !IsRuntime(*known)) {
    return AddRegion(graph, call.regions[ToDouble(*known) != 0 ? 0 : 1], {});
  }
  const Tensor flag = ToFlag(graph, call.operand(0));
  References chosen(graph);
  Tensors if_true;
  Tensors if_false;
  do {
    chosen.Open({Kind::kIf, {flag}});
    if_true = AddRegion(graph, call.regions[0], {});
    chosen.BindFirst(if_true);
    graph.Add(Control{Kind::kElse});
    if_false = AddRegion(graph, call.regions[1], {});
    CheckAlike("if_true returns", TypesOf(if_true), "if_false returns", TypesOf(if_false));
  } while (!chosen.BindAgain(if_false));
  graph.Add(Control{Kind::kEnd});
  Tensors results = chosen.tensors();
  for (size_t i = 0; i < results.size(); ++i) {
    if (if_true[i] == if_false[i]) results[i] = if_true[i];
  }
  return results;
}

Op ControlOp(const char* name, std::vector<Parameter> parameters,
             Operands (*build)(const OpCall&)) {
  return {.name = name,
          .summary = "",
          .parameters = std::move(parameters),
          .build = build,
          .kind = Op::Kind::kControl,
          .has_any_number_of_results = true,
          .only_moves = true};
}

}  // namespace

std::span<const Op> ControlOps() {
  constexpr Parameter kState = {"state", SW_PARAMETER_ARRAYS};
  // They are never destroyed, since a program may outlive static objects.
  static const auto* const ops = new std::array{
      ControlOp("cond", {{"flag", SW_PARAMETER_OPERAND}}, Choice),
      ControlOp("fori_loop",
                {{"start", SW_PARAMETER_OPERAND}, {"stop", SW_PARAMETER_OPERAND}, kState},
                CountedLoop),
      ControlOp("while_loop", {kState}, WhileLoop)};
  return *ops;
}

void CheckState(const ArrayTypes& given, const ArrayTypes& returned) {
  CheckAlike("the body is given", given, "it returns", returned);
}

void CheckFlag(DimSpan shape) {
  if (std::ranges::all_of(shape, [](int64_t extent) { return extent == 1; })) return;
  Fail(SW_INVALID_ARGUMENT, "the flag must have one element, not the shape ", ToString(shape),
       "; use any or all");
}

void CheckBound(const ArrayType& type) {
  if (IsInteger(type.dtype) && type.shape.empty()) return;
  Fail(SW_WRONG_TYPE, "a bound must be one integer, not ", ToText(type));
}

}  // namespace sw
