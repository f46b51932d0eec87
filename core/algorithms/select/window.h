// Reads and writes of consecutive elements along an axis, from a start that may only be known on
// the device: a dynamic slice. No element occurs twice in a window, so one gather or scatter over
// the window's own shape does it.
//
// The start is an integer, or an integer tensor of rank 0. Unless the window wraps, it must lie
// within the axis, or the call fails (see Check). Until the failure is reported, a read gets the
// axis's first elements, and a write stores nothing.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

struct AxisWindow {
  int axis;
  Operand start;
  int64_t size;
  bool wraps;  // Positions are then taken modulo the axis's extent.
};

// A new array.
Tensor ReadWindow(Graph& graph, const Tensor& x, const AxisWindow& window);

// The values are broadcast to the window's shape. If they go round more than once, the last stay.
void WriteWindow(Graph& graph, const Tensor& x, const AxisWindow& window, const Tensor& values);

}  // namespace sw
