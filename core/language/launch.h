// The language's entry point: compiles one launch of a user kernel, and adds it to a graph as a
// routine.
#pragma once

#include <memory>
#include <span>

#include "core/language/elementwise_op.h"

namespace sw {

struct Grid {
  static constexpr size_t kMostAxes = 3;
  static constexpr int64_t kMostItems = int64_t{1} << 42;

  Dims items;
  Dims workgroup;  // empty to leave the choice to the kernel
};

namespace language {

struct Definition;
struct Module;

struct EntryPoint {
  std::shared_ptr<const Module> module;
  const Definition* definition;  // one of the module's
  FindElementwiseOp find_op;
  // Whether the library itself has written it. Such a kernel is trusted, and has a little more:
  //
  // - Its indexes are never negative, and only validation checks them.
  // - No argument is copied for lying in the same storage as a written one.
  // - A number whose parameter is named in capitals is a constant, as in a template.
  // - A run-time float is the counter of a loop of the plan, and so an int.
  // - sw.group_sum and sw.group_max reduce over the whole workgroup, whose size must be a power of
  //   two. Their results may decide whether a barrier is reached, but they order no memory. A
  //   second argument cuts the workgroup into runs of so many work-items, which reduce separately.
  // - sw.local_barrier() is for kernels whose work-items share only local arrays.
  // - An array that is declared without a fill is not cleared.
  // - A GPU writes out a loop over sw.unrolled(count), a constant. A private array
  //   whose indexes are then all constants lies in registers.
  // - sw.fma(a, b, c) is a * b + c in the dtype of c, rounded once where the device can.
  // - sw.group_range(start, stop) deals a range out to the work-items along the grid's last axis.
  // - sw.eps and sw.tiny are the spacing at 1 and the least normal number of the dtype `float`.
  bool is_library = false;
};

// The grid must be within the device's limits, but may be empty. Floats may be constants or
// RuntimeFloats.
void AddLaunch(const EntryPoint& kernel, Graph& graph, std::span<const Operand> arguments,
               const Grid& grid);

}  // namespace language
}  // namespace sw
