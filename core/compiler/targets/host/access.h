// Lowers loads, stores and atomics on bindings and local arrays to passes of a block program. The
// form of the index (value.h) decides which loop is used:
//
//   load binding0 (base + lane)        =>    a copy of consecutive elements
//   load binding0 (base + lane * n)    =>    a strided load
//   load binding0 (any other index)    =>    a gather
//
// An access under a mask is always a gather or a scatter.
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
};

Value WriteLoad(Writer& writer, const Access& access);
void WriteStore(Writer& writer, const Access& access, const Value& value);
Value WriteAtomic(Writer& writer, const Access& access, ir::Atomic atomic, const Value& value,
                  const Value& expected);

}  // namespace sw::host
