// The inner loops of the CPU's sums and counts by key, for its best instruction set.
#pragma once

#include "core/compiler/codegen/host_routine.h"

namespace sw {

// Each chunk of the rows has a table of its own.
struct KeyTables {
  int64_t rows;
  int64_t rows_per_chunk;
  int64_t row_length;
  int64_t table_length;
};

// Returns the routine that fills one chunk's table. Its bindings are the int64 keys, the rows and
// the tables. Rows of float32 or float64 have float64 sums. With DType::kNone there are no rows,
// and the keys are counted.
HostFunction<KeyTables> FindTableLoops(DType rows);

}  // namespace sw
