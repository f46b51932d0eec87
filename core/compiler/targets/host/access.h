// Lowers loads, stores and atomics on bindings and local arrays to passes of a block program. The
// form of the index (value.h) decides which loop is used:
//
//   load binding0 (base + lane)        =>    a copy of consecutive elements
//   load binding0 (base + lane * n)    =>    a strided load
//   load binding0 (any other index)    =>    a gather
#pragma once

#include "core/compiler/targets/host/value.h"

namespace sw::host {

// An access to one element for each active lane that meets the condition.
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
// Writes an atomic integer add whose result is unused.
void WriteCount(Writer& writer, const Access& access, bool is_shared, const Value& value);

}  // namespace sw::host
