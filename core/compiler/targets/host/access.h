// Writes the passes that load, store and update elements of bindings and local arrays.
#pragma once

#include "core/compiler/targets/host/value.h"

namespace sw::host {

// An element for each active lane that meets the condition.
struct Access {
  uint32_t memory;  // as in Place
  DType type;
  Value index;
  DType index_type;
  Value condition;
  bool is_private = false;
  bool repeats = false;  // as in Use
};

Value WriteLoad(Writer& writer, const Access& access);
void WriteStore(Writer& writer, const Access& access, const Value& value);
Value WriteAtomic(Writer& writer, const Access& access, ir::Atomic atomic, const Value& value,
                  const Value& expected);
// An atomic add of integers whose result nothing reads.
void WriteCount(Writer& writer, const Access& access, bool is_shared, const Value& value);

}  // namespace sw::host
