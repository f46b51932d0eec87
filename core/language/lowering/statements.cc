// The lowering of functions, assignments, branches and jumps.

#include "core/language/lowering/arithmetic.h"
#include "core/language/lowering/lowering.h"

namespace sw::language {
namespace {

using Kind = Statement::Kind;

// A function's result form is the length of the tuple that it returns, or one of these.
constexpr int kNoResult = -1;
constexpr int kOneNumber = -2;
constexpr int kMostResults = 8;

bool MayJump(const Effects& effects) { return effects.leaves_iteration || effects.returns; }

// Infers a variable's type, which is that of the first value with a dtype that is assigned to it.
// Weakly typed values before that stay as they are until they reach a join (join.h).
Type Settle(Facts& facts, Facts::Variable& variable, Type given) {
  if (std::exchange(variable.pass, facts.pass) != facts.pass) {
    variable.is_fixed = false;
    if (!variable.is_promoted) variable.type = given;
  }
  const Category has = CategoryOf(variable.type.dtype);
  const bool takes =
      given.is_weak || variable.type.is_inferred
          ? (variable.type.is_weak || !given.is_weak) && CategoryOf(given.dtype) > has
          : CategoryOf(given.dtype) >= has;
  // A variable grows to hold an inferred float, which only an array may narrow.
  const bool widens = given.is_inferred && CategoryOf(given.dtype) == has &&
                      Bits(given.dtype) > Bits(variable.type.dtype);
  if (!widens && (variable.is_fixed || !takes)) return variable.type;
  if (given != variable.type) {
    variable.type = given;
    variable.is_promoted = true;
    facts.changed = true;
  }
  variable.is_fixed = !given.is_weak && !given.is_inferred;
  return given;
}

}  // namespace

Value Lowering::Inline(const Definition& function, const Arguments& arguments, const void* site) {
  for (const Frame* frame = frame_; frame != nullptr; frame = frame->caller) {
    if (&frame->function != &function) continue;
    Fail(SW_INVALID_ARGUMENT, "'", function.name, "' calls itself, and a kernel has no recursion");
  }
  context_.Spend(function.variable_count);
  std::vector<std::string_view> names;
  names.reserve(function.parameters.size());
  for (const Definition::Parameter& parameter : function.parameters)
    names.push_back(parameter.name);
  const Values values = arguments.Match(function.name, names);

  std::map<Site, int>& copies = context_.facts.copies;
  const Site call{frame_ == nullptr ? -1 : frame_->copy, site};
  Frame frame{function, copies.try_emplace(call, copies.size()).first->second, frame_,
              Values(function.variable_count + kMostResults)};
  frame_ = &frame;
  for (int i = 0; i < std::ssize(values); ++i) {
    Value value = values[i];
    if (std::holds_alternative<Unset>(value)) {
      const std::optional<Expression>& fallback = function.parameters[i].default_value;
      if (!fallback)
        Fail(SW_WRONG_TYPE, "argument '", names[i], "' of ", function.name, " is missing");
      value = Evaluate(*fallback);
    }
    frame.variables[i] = value;
    if (function.body.effects.assigned.contains(i)) SetVariable(i, names[i], value);
  }
  Value result = RunBody();
  frame_ = frame.caller;
  return result;
}

Value Lowering::RunBody() {
  const Definition& function = frame_->function;
  const Statements statements = function.body.statements;
  const auto first_return =
      std::ranges::find_if(statements, [](const Statement& each) { return each.effects.returns; });
  if (first_return == statements.end() || first_return->kind == Kind::kReturn) {
    Run({statements.begin(), first_return}, [] {});
    return first_return == statements.end() ? None{} : Evaluate(first_return->value);
  }
  std::set<int> results;
  for (int i = 0; i < kMostResults; ++i) results.insert(function.variable_count + i);
  Join join(context_, SiteOf(&function), frame_->variables, results, /*is_loop=*/false);
  Region region{join, context_.builder().Variable(context_.Bool(true))};
  frame_->regions.push_back(&region);
  Run(statements, [&] {
    context_.at = function.at;
    Return(None{});
  });
  frame_->regions.pop_back();

  const int form = frame_->result_form.value_or(kNoResult);
  if (form == kNoResult) return None{};
  const Values variables = join.After();
  const auto first = variables.begin() + function.variable_count;
  return form == kOneNumber ? *first : Value(std::make_shared<const Values>(first, first + form));
}

void Lowering::Run(Statements statements, const Next& next) {
  const Context::Level level(context_);
  for (size_t i = 0; i < statements.size(); ++i) {
    const Statement& statement = statements[i];
    const Next rest = [&] { Run(statements.subspan(i + 1), next); };
    context_.at = statement.at;
    bool goes_on = true;
    switch (statement.kind) {
      case Kind::kIf: goes_on = RunIf(statement, rest); break;
      case Kind::kWhile: goes_on = RunWhile(statement); break;
      case Kind::kFor: goes_on = RunFor(statement); break;
      case Kind::kBreak:
      case Kind::kContinue:
      case Kind::kReturn: return Jump(statement);
      default: RunSimple(statement);
    }
    if (!goes_on) return;
    if (MayJump(statement.effects)) return RunWhereLive(rest);
  }
  next();
}

void Lowering::RunSimple(const Statement& statement) {
  if (statement.kind == Kind::kEvaluate) {
    if (statement.value.kind != Expression::Kind::kString) Evaluate(statement.value);
    return;
  }
  if (statement.kind == Kind::kAssign) {
    const Value value = Evaluate(statement.value);
    for (const Expression& target : statement.targets) Assign(target, value);
    return;
  }
  const Expression& target = statement.targets[0];
  const auto update = [&](const Number& old) {
    const Number operand = EvaluateNumber(statement.value.operands[0]);
    context_.at = statement.value.at;
    return Apply(context_, statement.value.name, {old, operand});
  };
  if (target.kind == Expression::Kind::kName) return Assign(target, update(EvaluateNumber(target)));
  const Array element = EvaluateElement(target);
  Store(context_, element, update(Load(context_, element)));
}

// Returns false if the caller must not lower `rest`: it is unreachable, or was lowered here.
bool Lowering::RunIf(const Statement& statement, const Next& rest) {
  const Condition condition = Test(statement.value);
  if (condition.known) {
    const Block& chosen = *condition.known ? statement.body : statement.otherwise;
    Run(chosen.statements, MayJump(statement.effects) ? rest : Next([] {}));
    return !MayJump(statement.effects);
  }
  ir::Builder& builder = context_.builder();
  context_.Spend(frame_->variables.size() / 8);
  const Values before = frame_->variables;
  const auto branch = [&](const Condition& taken, const Block& block, const Next& next) {
    const Context::Assumption assumption(context_, taken);
    frame_->variables = before;
    Run(block.statements, next);
  };
  // If a branch always jumps, the rest goes inside the other, where it can use the bounds that the
  // condition proves.
  if (statement.body.effects.always_jumps || statement.otherwise.effects.always_jumps) {
    builder.If(condition.holds, [&] { branch(condition, statement.body, rest); });
    builder.If(condition.fails, [&] { branch(!condition, statement.otherwise, rest); });
    return false;
  }
  Join join(context_, SiteOf(&statement), before, statement.effects.assigned, /*is_loop=*/false);
  const Next arrive = [&] { join.Arrive(frame_->variables); };
  builder.If(
      condition.holds, [&] { branch(condition, statement.body, arrive); },
      [&] { branch(!condition, statement.otherwise, arrive); });
  frame_->variables = join.After();
  return join.is_reached();
}

void Lowering::RunWhereLive(const Next& rest) {
  const Region& region = *frame_->regions.back();
  const Context::Assumption assumption(context_, {.varies = region.is_left_apart});
  context_.builder().If(context_.builder().Get(region.is_live), rest);
}

void Lowering::Jump(const Statement& statement) {
  const std::span<Region* const> regions = frame_->regions;
  if (statement.kind == Kind::kReturn) {
    const Value result = Evaluate(statement.value);
    context_.at = statement.at;
    Return(result);
    return Leave(regions, /*ends_loops=*/true);
  }
  const bool breaks = statement.kind == Kind::kBreak;
  regions.back()->join.Arrive(frame_->variables, breaks);
  Leave(regions.last(1), breaks);
}

void Lowering::Return(const Value& result) {
  const auto* tuple = std::get_if<TupleRef>(&result);
  const int form = std::holds_alternative<None>(result) ? kNoResult
                   : tuple == nullptr                   ? kOneNumber
                                                        : static_cast<int>((*tuple)->size());
  const std::string& name = frame_->function.name;
  if (form > kMostResults)
    Fail(SW_WRONG_TYPE, name, " returns more than ", kMostResults, " numbers");
  if (frame_->result_form.value_or(form) != form) {
    Fail(SW_WRONG_TYPE, name, " must return as many numbers on each path");
  }
  frame_->result_form = form;
  int variable = frame_->function.variable_count;
  for (const Value& item :
       tuple != nullptr ? **tuple : Values(form == kOneNumber ? 1 : 0, result)) {
    SetVariable(variable++, absl::StrCat(name, "()"), ToNumber(context_, item));
  }
  frame_->regions.front()->join.Arrive(frame_->variables);
}

void Lowering::Leave(std::span<Region* const> regions, bool ends_loops) {
  for (Region* region : regions) {
    context_.builder().Set(region->is_live, context_.Bool(false));
    region->is_left_apart = region->is_left_apart || context_.diverged();
    if (!ends_loops || region->diverges == nullptr) continue;
    context_.builder().Set(region->is_running, context_.Bool(false));
    if (context_.diverged()) context_.facts.Learn(*region->diverges);
  }
}

void Lowering::Assign(const Expression& target, const Value& value) {
  context_.at = target.at;
  context_.Spend(1);
  if (target.kind == Expression::Kind::kName)
    return SetVariable(target.variable, target.name, value);
  if (target.kind == Expression::Kind::kSubscript) {
    const Number number = ToNumber(context_, value);
    return Store(context_, EvaluateElement(target), number);
  }
  const auto* tuple = std::get_if<TupleRef>(&value);
  if (tuple == nullptr || (*tuple)->size() != target.operands.size()) {
    Fail(SW_WRONG_TYPE, "expected a tuple of ", target.operands.size(), " to unpack, not ",
         tuple == nullptr ? Describe(value) : absl::StrCat("one of ", (*tuple)->size()));
  }
  for (size_t i = 0; i < target.operands.size(); ++i) Assign(target.operands[i], (**tuple)[i]);
}

void Lowering::SetVariable(int variable, std::string_view name, Value value) {
  if (const auto* array = std::get_if<ArrayRef>(&value);
      array != nullptr && (*array)->name.empty()) {
    auto named = std::make_shared<Array>(**array);
    named->name = name;
    value = ArrayRef(std::move(named));
  } else if (array != nullptr && (*array)->axes.empty()) {
    value = Load(context_, **array);
  }
  if (auto* number = std::get_if<Number>(&value)) {
    Facts& facts = context_.facts;
    const Type given = TypeOf(context_, *number);
    Facts::Variable& known = facts.variables[{frame_->copy, variable}];
    const Type settled = Settle(facts, known, given);
    const Type type = given.is_weak && !known.is_fixed ? given : settled;
    if (!Converts(context_, *number, type)) {
      Fail(SW_WRONG_TYPE, "'", name, "' is ", NameOf(type), " and cannot take a value of type ",
           NameOf(given), "; cast one of its values");
    }
    *number = Convert(context_, *number, type);
  }
  frame_->variables[variable] = std::move(value);
}

}  // namespace sw::language
