// The lowering of expressions.

#include "core/language/lowering/arithmetic.h"
#include "core/language/lowering/lowering.h"

namespace sw::language {
namespace {

using Kind = Expression::Kind;

Value ItemOf(const Values& tuple, std::span<const Index> indices) {
  const auto* index = indices.size() == 1 ? std::get_if<Number>(indices.data()) : nullptr;
  if (index == nullptr || !index->is_constant() || !IsInteger(index->dtype)) {
    Fail(SW_WRONG_TYPE, "the index of a tuple must be a constant integer");
  }
  const int64_t size = std::ssize(tuple);
  if (!Interval{-size, size - 1}.Contains(index->range)) {
    Fail(SW_OUT_OF_RANGE, "the index is out of range for a tuple of ", size);
  }
  return tuple[(static_cast<int64_t>(index->range.lowest) + size) % size];
}

}  // namespace

Value Lowering::Evaluate(const Expression& expression) {
  context_.at = expression.at;
  const Context::Level level(context_);
  Value value = EvaluateUnrefined(expression);
  if (auto* number = std::get_if<Number>(&value)) *number = Refined(context_, *number);
  context_.at = expression.at;
  return value;
}

Value Lowering::EvaluateUnrefined(const Expression& expression) {
  switch (expression.kind) {
    case Kind::kNone: return None{};
    case Kind::kLiteral: return Literal(context_, expression.literal);
    case Kind::kName: return EvaluateName(expression);
    case Kind::kAttribute:
      return AttributeOf(context_, Evaluate(expression.operands[0]), expression.name);
    case Kind::kTuple: return EvaluateTuple(expression);
    case Kind::kSubscript: return EvaluateSubscript(expression);
    case Kind::kCall: return EvaluateCall(expression);
    case Kind::kOperation: return EvaluateOperation(expression);
    case Kind::kConditional: return EvaluateConditional(expression);
    case Kind::kNot:
    case Kind::kAnd:
    case Kind::kOr:
    case Kind::kComparison: return ToNumber(context_, Test(expression, /*needs_bools=*/true));
    default: Fail(SW_WRONG_TYPE, "a kernel has no strings");
  }
}

Number Lowering::EvaluateNumber(const Expression& expression) {
  return ToNumber(context_, Evaluate(expression));
}

Value Lowering::EvaluateName(const Expression& name) {
  if (name.variable >= 0 && frame_->function.IsLocal(name.variable)) {
    const Value& value = frame_->variables[name.variable];
    if (const auto* unset = std::get_if<Unset>(&value)) {
      Fail(SW_INVALID_ARGUMENT, "'", name.name, "' ", unset->reason);
    }
    return value;
  }
  if (const auto found = module_.functions.find(name.name); found != module_.functions.end()) {
    return &found->second;
  }
  if (const auto found = module_.constants.find(name.name); found != module_.constants.end()) {
    if (!open_constants_.insert(&found->second).second) {
      Fail(SW_INVALID_ARGUMENT, "the constant '", name.name, "' depends on itself");
    }
    Value value = Evaluate(found->second);
    open_constants_.erase(&found->second);
    return value;
  }
  if (std::optional<Builtin> builtin = FindBuiltin(name.name)) return *std::move(builtin);
  Fail(SW_NOT_FOUND, "'", name.name, "' is not defined in the kernel language");
}

Value Lowering::EvaluateTuple(const Expression& tuple) {
  Values items;
  items.reserve(tuple.operands.size());
  for (const Expression& operand : tuple.operands) {
    if (std::holds_alternative<TupleRef>(items.emplace_back(Evaluate(operand)))) {
      Fail(SW_WRONG_TYPE, "a tuple in a kernel cannot hold another");
    }
  }
  return std::make_shared<const Values>(std::move(items));
}

std::vector<Index> Lowering::EvaluateIndices(const Expression& indices) {
  const auto evaluate_part = [&](const Expression& part) {
    return part.kind == Kind::kNone ? std::nullopt : std::optional(EvaluateNumber(part));
  };
  std::vector<Index> result;
  for (const Expression& index :
       indices.kind == Kind::kTuple ? std::span(indices.operands) : std::span(&indices, 1)) {
    if (index.kind == Kind::kSlice) {
      result.emplace_back(Slice{evaluate_part(index.operands[0]), evaluate_part(index.operands[1]),
                                evaluate_part(index.operands[2])});
    } else if (const Value value = Evaluate(index); std::holds_alternative<TupleRef>(value)) {
      context_.Spend(std::get<TupleRef>(value)->size());
      for (const Value& item : *std::get<TupleRef>(value))
        result.emplace_back(ToNumber(context_, item));
    } else {
      result.emplace_back(ToNumber(context_, value));
    }
  }
  return result;
}

Value Lowering::EvaluateSubscript(const Expression& subscript) {
  const Value whole = Evaluate(subscript.operands[0]);
  const std::vector<Index> indices = EvaluateIndices(subscript.operands[1]);
  context_.at = subscript.at;
  if (const auto* tuple = std::get_if<TupleRef>(&whole)) return ItemOf(**tuple, indices);
  const auto* array = std::get_if<ArrayRef>(&whole);
  if (array == nullptr) Fail(SW_WRONG_TYPE, Describe(whole), " cannot be indexed");
  const ArrayRef view = std::make_shared<const Array>(Subscript(context_, **array, indices));
  return view->axes.empty() ? Value(Load(context_, *view)) : Value(view);
}

Array Lowering::EvaluateElement(const Expression& subscript) {
  const Value whole = Evaluate(subscript.operands[0]);
  const std::vector<Index> indices = EvaluateIndices(subscript.operands[1]);
  context_.at = subscript.at;
  return ElementOf(context_, whole, indices);
}

Value Lowering::EvaluateCall(const Expression& call) {
  const Value callee = Evaluate(call.operands[0]);
  Arguments arguments;
  for (const Expression& argument : std::span(call.operands).subspan(1)) {
    if (argument.kind == Kind::kKeyword) {
      arguments.keywords.emplace_back(argument.name, Evaluate(argument.operands[0]));
    } else {
      arguments.positional.push_back(Evaluate(argument));
    }
  }
  context_.at = call.at;
  if (const auto* helper = std::get_if<const Definition*>(&callee)) {
    return Inline(**helper, arguments, &call);
  }
  if (const auto* dtype = std::get_if<DType>(&callee))
    return CallDType(context_, *dtype, arguments);
  const auto* builtin = std::get_if<Builtin>(&callee);
  if (builtin == nullptr) Fail(SW_WRONG_TYPE, Describe(callee), " cannot be called");
  return CallBuiltin(context_, item_, *builtin, arguments);
}

Value Lowering::EvaluateOperation(const Expression& operation) {
  std::vector<Number> operands;
  operands.reserve(operation.operands.size());
  for (const Expression& operand : operation.operands) operands.push_back(EvaluateNumber(operand));
  context_.at = operation.at;
  return Apply(context_, operation.name, operands);
}

Value Lowering::EvaluateConditional(const Expression& conditional) {
  const Condition condition = Test(conditional.operands[0]);
  if (condition.known) return Evaluate(conditional.operands[*condition.known ? 1 : 2]);
  const auto evaluate = [&](const Expression& value, const Condition& chosen) {
    const Context::Assumption assumption(context_, chosen, /*speculative=*/true);
    return EvaluateNumber(value);
  };
  const Number first = evaluate(conditional.operands[1], condition);
  const Number second = evaluate(conditional.operands[2], !condition);
  context_.at = conditional.at;
  return Choose(context_, condition, first, second);
}

Condition Lowering::Test(const Expression& expression, bool needs_bools) {
  const Context::Level level(context_);
  const std::vector<Expression>& operands = expression.operands;
  switch (expression.kind) {
    case Kind::kNot: return !Test(operands[0]);
    case Kind::kAnd:
      return Both(Test(operands[0], needs_bools), [&] { return Test(operands[1], needs_bools); });
    case Kind::kOr:
      return !Both(!Test(operands[0], needs_bools),
                   [&] { return !Test(operands[1], needs_bools); });
    case Kind::kComparison:
      return TestChain(EvaluateNumber(operands[0]), std::span(operands).subspan(1));
    default: break;
  }
  const Number number = EvaluateNumber(expression);
  if (needs_bools && number.dtype != DType::kBool) {
    Fail(SW_WRONG_TYPE, "outside a condition, 'and' and 'or' take bools, not ",
         NameOf(TypeOf(context_, number)));
  }
  return IsNonzero(context_, number);
}

Condition Lowering::TestChain(const Number& left, std::span<const Expression> links) {
  const Context::Level level(context_);
  const Number right = EvaluateNumber(links[0].operands[0]);
  context_.at = links[0].at;
  Condition first = Compare(context_, links[0].name, left, right);
  if (links.size() == 1) return first;
  return Both(first, [&] { return TestChain(right, links.subspan(1)); });
}

// Lowers a short-circuit `and` by predication: all work-items compute the second condition, but it
// has side effects only where the first holds.
Condition Lowering::Both(const Condition& first, const std::function<Condition()>& second) {
  if (first.known) return *first.known ? second() : first;
  const Context::Assumption assumption(context_, first, /*speculative=*/true);
  Condition both = second();
  both.known.reset();
  both.holds = first.holds & both.holds;
  both.fails = first.fails | both.fails;
  both.varies = both.varies || first.varies;
  both.is_weak = both.is_weak && first.is_weak;
  both.if_holds.insert(both.if_holds.begin(), first.if_holds.begin(), first.if_holds.end());
  both.if_fails.clear();
  return both;
}

}  // namespace sw::language
