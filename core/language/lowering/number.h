// The numbers of a kernel, and the conversions between their types.
#pragma once

#include "core/language/lowering/context.h"

namespace sw::language {

// Each converts to those after it.
enum class Category : uint8_t { kBool, kInteger, kFloat, kComplex };
Category CategoryOf(DType dtype);

struct Number {
  Category category() const { return CategoryOf(dtype); }
  bool is_constant() const { return scalar && !IsRuntime(*scalar); }

  DType dtype = DType::kNone;  // for a weak number, the one that holds it here
  bool is_weak = false;
  bool is_inferred = false;  // see Type
  bool varies = false;       // within a workgroup

  // One of these two. A scalar is weak, and has no instruction until its dtype is known.
  ir::Value value;
  std::optional<Scalar> scalar;

  // The float64 `value` rounded to float32, if that is known to need no float64.
  ir::Value as_float32;

  // For integers and bools.
  Interval range;
  ir::Id below = ir::kNoId;  // a value that exceeds it
  int follows_axis = -1;     // of the grid, if it rises with that id
};

// Nothing is known of it.
Number Typed(ir::Value held, DType dtype, bool varies);
Number Literal(const Context& context, const Scalar& scalar);
// Fails if it does not fit 64 bits.
Number IntegerLiteral(const Context& context, absl::int128 value);
Number Int(ir::Value value, Interval range, bool varies = false);
// Known as the plan is made, but a constant of the dispatch and not of the IR.
Number IntParam(Context& context, int64_t value);

Type TypeOf(const Context& context, const Number& number);
// As Python spells it.
std::string NameOf(Type type);
// The dtype that holds a Python int.
DType HolderOf(const Context& context, const Interval& range);
// Whether a float dtype of at most 32 bits is known to hold the number without rounding.
bool HoldsExactly(DType dtype, const Number& number);
// With what the enclosing conditions show of it.
Number Refined(const Context& context, Number number);

// As a kernel holds an element of the dtype (conversion.h), after a cast.
ir::Value ValueAs(Context& context, const Number& number, DType dtype);
// What sw.float32(x) or int(x) does.
Number Cast(Context& context, const Number& number, Type type);
// Whether it converts to the type without a cast.
bool Converts(const Context& context, const Number& number, Type type);
// For a number that Converts. A Python int that does not fit is a fault.
Number Convert(Context& context, const Number& number, Type type);
// An integer of any type as a Python int, or nothing for another number. It saturates.
std::optional<Number> AsInt(Context& context, const Number& number);

}  // namespace sw::language
