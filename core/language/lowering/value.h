// What an expression of a user kernel may evaluate to during lowering. Only numbers exist at run
// time: tuples, views, ranges and functions are resolved at compile time.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "core/language/lowering/array.h"
#include "core/language/syntax/syntax.h"

namespace sw::language {

// What a variable holds when it cannot be read.
struct Unset {
  const char* reason = "has no value yet";
};
struct None {};
// A namespace or a function of the language: "sw", "sw.exp", "len".
struct Builtin {
  std::string name;
};
struct Range {
  Number start;
  Number stop;
  Number step;
  // If set, a work-item adds this to each value, and skips one that is then past the stop.
  std::optional<Number> lane;
  bool is_unrolled = false;  // see ir::kUnrolled
};

struct Value;
using ArrayRef = std::shared_ptr<const Array>;
using RangeRef = std::shared_ptr<const Range>;
using TupleRef = std::shared_ptr<const std::vector<Value>>;

struct Value : std::variant<Unset, None, Number, ArrayRef, TupleRef, RangeRef, DType, Builtin,
                            const Definition*> {
  using variant::variant;
};

using Values = std::vector<Value>;

// For messages: "a tuple".
inline const char* Describe(const Value& value) {
  constexpr std::array kNames = {"nothing", "None",    "a number",   "an array",  "a tuple",
                                 "a range", "a dtype", "a built-in", "a function"};
  return kNames[value.index()];
}

}  // namespace sw::language
