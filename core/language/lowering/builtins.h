// The names that a kernel has without defining them: Python's few, and those in `sw` and `math`.
#pragma once

#include "core/language/lowering/value.h"
#include "core/language/lowering/work_items.h"

namespace sw::language {

struct Arguments {
  // A value for each parameter; Unset where there is none. `function` is for messages.
  Values Match(std::string_view function, std::span<const std::string_view> parameters) const;

  Values positional;
  std::vector<std::pair<std::string_view, Value>> keywords;
};

std::optional<Builtin> FindBuiltin(std::string_view name);
Value AttributeOf(Context& context, const Value& value, const std::string& name);
Value CallBuiltin(Context& context, const WorkItem& item, const Builtin& function,
                  const Arguments& arguments);
// A dtype is called to cast to it.
Value CallDType(Context& context, DType dtype, const Arguments& arguments);

// An array of rank 0 gives its element. Fails on anything else that is no number.
Number ToNumber(Context& context, const Value& value);
// Fails unless the indices lead to one element.
Array ElementOf(Context& context, const Value& array, std::span<const Index> indices);

}  // namespace sw::language
