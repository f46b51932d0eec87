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
};

// The grid must be within the device's limits, but may be empty. Floats may be constants or
// RuntimeFloats.
void AddLaunch(const EntryPoint& kernel, Graph& graph, std::span<const Operand> arguments,
               const Grid& grid);

}  // namespace language
}  // namespace sw
