// The numbers of a user kernel, with what is known of each at compile time, and the conversions
// between their types.
#pragma once

#include "core/language/lowering/context.h"

namespace sw::language {

// Each category converts implicitly to those after it.
enum class Category : uint8_t { kBool, kInteger, kFloat, kComplex };
Category CategoryOf(DType dtype);

struct Number {
  Category category() const { return CategoryOf(dtype); }
  bool is_constant() const { return scalar && !IsRuntime(*scalar); }

  DType dtype = DType::kNone;  // for a weak number, the one that holds it here
  bool is_weak = false;
  bool is_inferred = false;  // see Type
  bool varies = false;       // whether it may differ between the work-items of a workgroup

  // Exactly one of these two is set. A scalar is weakly typed, and gets no instruction until its
  // dtype is known.
  ir::Value value;
  std::optional<Scalar> scalar;

  // The float64 `value` rounded to float32, if that is known to need no float64.
  ir::Value as_float32;

  // For integers and bools.
  Interval range;
  ir::Id below = ir::kNoId;  // an SSA value that is known to be greater
  int follows_axis = -1;     // the axis of the grid with whose id it rises, if any
};

// A number of which only the dtype is known: its interval is the dtype's whole range.
Number Typed(ir::Value held, DType dtype, bool varies);
Number Literal(const Context& context, const Scalar& scalar);
// Fails if it does not fit 64 bits.
Number IntegerLiteral(const Context& context, absl::int128 value);
Number Int(ir::Value value, Interval range, bool varies = false);
// An int that is known when the plan is made. It is passed as a constant of the dispatch, so that a
// new value does not change the IR.
Number IntParam(Context& context, int64_t value);

Type TypeOf(const Context& context, const Number& number);
// As Python spells it.
std::string NameOf(Type type);
// The dtype that holds a Python int.
DType HolderOf(const Context& context, const Interval& range);
// Whether a float dtype of at most 32 bits is known to hold the number without rounding.
bool HoldsExactly(DType dtype, const Number& number);
// Returns the number with its interval narrowed by the enclosing conditions.
Number Refined(const Context& context, Number number);

// Casts the number to the dtype, in the form in which a kernel holds such an element
// (compiler/graph/conversion.h).
ir::Value ValueAs(Context& context, const Number& number, DType dtype);
// What sw.float32(x) or int(x) does.
Number Cast(Context& context, const Number& number, Type type);
// Whether it converts to the type without a cast.
bool Converts(const Context& context, const Number& number, Type type);
// Converts implicitly; Converts must be true. A Python int that does not fit is a fault.
Number Convert(Context& context, const Number& number, Type type);
// Reports an overflow at run time if the integer lies outside `allowed`, which its range exceeds.
void RequireWithin(Context& context, const Number& number, const Interval& allowed,
                   std::string cause);
// An integer of any type as a Python int, or nothing for another number. It saturates.
std::optional<Number> AsInt(Context& context, const Number& number);

}  // namespace sw::language
