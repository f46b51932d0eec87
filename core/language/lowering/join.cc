#include "core/language/lowering/join.h"

#include "core/compiler/graph/conversion.h"

namespace sw::language {
namespace {

// After this many passes, an interval that is still growing becomes that of its whole type.
constexpr int kPatientPasses = 8;

constexpr const char* kNotOnEveryPath = "has no value on some path to here";
constexpr const char* kNoNumber =
    "is assigned in a branch or loop, and only numbers outlast those; assign it before or after";

bool IsSame(ir::Value a, ir::Value b) {
  return a.id() == b.id() && (!IsComplex(a.type()) || a.imaginary().id() == b.imaginary().id());
}

bool IsInt(Type type) { return type.is_weak && IsInteger(type.dtype); }

// Whether a variable that is of type `held` on other paths takes the type that it has on this one.
bool Supersedes(Type given, Type held) {
  return held.dtype == DType::kNone || !given.is_weak ||
         CategoryOf(given.dtype) > CategoryOf(held.dtype);
}

// Converts a weakly typed number to the type that its variable has on another path.
Number Adapt(Context& context, const Number& number, Type type) {
  const DType part = PartOf(type.dtype);
  if (IsFloat(part) && Bits(part) < Bits(context.array_float) && !HoldsExactly(part, number)) {
    Fail(SW_WRONG_TYPE, "a variable is ", NameOf(type), " on one path, and on another holds ",
         number.category() <= Category::kInteger ? "an " : "a ", NameOf(TypeOf(context, number)),
         " which that could not hold exactly; cast one of its values");
  }
  return Convert(context, number, type);
}

}  // namespace

Join::Join(Context& context, Site site, const Values& variables, const std::set<int>& assigned,
           bool is_loop)
    : context_(context), site_(site), at_(context.at), before_(variables) {
  context.Spend(assigned.size() + (variables.size() / 8));
  cells_.reserve(assigned.size());
  for (const int variable : assigned) {
    const auto* first = std::get_if<Number>(&variables[variable]);
    Cell& cell = cells_.emplace_back(Cell{variable});
    cell.type = FactsOf(cell).type;
    if (first != nullptr && Supersedes(TypeOf(context, *first), cell.type)) {
      cell.type = TypeOf(context, *first);
    }
    if (cell.type.dtype == DType::kNone) continue;
    cell.is_carried = is_loop && first != nullptr;
    cell.assumed = first != nullptr ? first->range : Interval{};
    if (!cell.is_carried) {
      cell.assumed = cell.assumed.Including(
          Interval::Of(IsInt(cell.type) ? context.index_type : cell.type.dtype));
    }
    cell.assumed = cell.assumed.Including(FactsOf(cell).range.value_or(cell.assumed));
    const DType holder = IsInt(cell.type) ? HolderOf(context, cell.assumed) : cell.type.dtype;
    cell.assumed = Interval::Of(holder).Within(cell.assumed);
    // After a fault, a loop may end early and leave the 0.
    if (first == nullptr) cell.range = Interval{};
    cell.content = first != nullptr ? ValueAs(context, *first, holder)
                                    : context.builder().Constant(HeldAs(holder), 0);
    cell.home = context.builder().Variable(cell.content);
  }
}

void Join::Arrive(const Values& variables, bool goes_on) {
  context_.Spend(cells_.size());
  is_reached_ = is_reached_ || goes_on;
  for (Cell& cell : cells_) {
    const Value& value = variables[cell.variable];
    if (const auto* number = std::get_if<Number>(&value)) {
      Receive(cell, Refined(context_, *number));
    } else if (cell.is_carried) {
      Fail(SW_WRONG_TYPE, "a variable that is a number before a loop must stay one within it");
    } else if (goes_on) {
      cell.why_unset = std::holds_alternative<Unset>(value) ? kNotOnEveryPath : kNoNumber;
    }
  }
}

void Join::Receive(Cell& cell, Number number) {
  Facts& facts = context_.facts;
  if (const Type type = TypeOf(context_, number); type != cell.type) {
    if (Supersedes(type, cell.type)) {
      FactsOf(cell).type = cell.type = type;
      cell.home = {};
      facts.changed = true;
    } else {
      const Location inner = std::exchange(context_.at, at_);
      number = Adapt(context_, number, cell.type);
      context_.at = inner;
    }
  }
  cell.range = number.range.Including(cell.range.value_or(number.range));
  cell.varies = cell.varies || number.varies || context_.diverged();
  if (cell.varies && cell.is_carried) facts.Learn(FactsOf(cell).varies);
  if (!cell.home.exists()) return;
  if (number.category() <= Category::kInteger && !cell.assumed.Contains(number.range)) {
    const DType dtype = cell.type.dtype;
    FactsOf(cell).range = facts.pass < kPatientPasses ? Widened(cell.assumed, number.range, dtype)
                                                      : Interval::Of(dtype);
    facts.changed = true;
  }
  const DType dtype = IsInt(cell.type) ? cell.home.type() : cell.type.dtype;
  const ir::Value value = ValueAs(context_, number, dtype);
  if (!IsSame(value, cell.content)) context_.builder().Set(cell.home, value);
}

// If the cell has no IR variable yet, the pass will be repeated, so any value will do.
Number Join::Read(const Cell& cell, const Interval& range, bool varies) {
  ir::Builder& builder = context_.builder();
  const ir::Value value = builder.Get(
      cell.home.exists() ? cell.home
                         : builder.Variable(builder.Constant(HeldAs(cell.type.dtype), 0)));
  Number number = Typed(value, IsInt(cell.type) ? value.type() : cell.type.dtype, varies);
  number.is_weak = cell.type.is_weak;
  number.is_inferred = cell.type.is_inferred;
  if (IsInteger(number.dtype)) number.range = number.range.Within(range);
  return number;
}

Values Join::AtLoopHead() {
  Values variables = before_;
  for (Cell& cell : cells_) {
    Value& variable = variables[cell.variable];
    if (cell.is_carried) {
      const Number number = Read(cell, cell.assumed, FactsOf(cell).varies);
      cell.content = number.value;
      variable = number;
    } else {
      cell.content = {};
      variable = Unset{std::holds_alternative<Unset>(variable) ? kNotOnEveryPath : kNoNumber};
    }
  }
  return variables;
}

Values Join::After() {
  Values variables = before_;
  for (const Cell& cell : cells_) {
    if (cell.why_unset != nullptr || !cell.range) {
      variables[cell.variable] =
          Unset{cell.why_unset != nullptr ? cell.why_unset : kNotOnEveryPath};
    } else {
      variables[cell.variable] = Read(cell, *cell.range, cell.varies);
    }
  }
  return variables;
}

}  // namespace sw::language
