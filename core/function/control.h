// Loops and choices as the C interface has them (stridewise/control.h): run on the host, or
// recorded in the thread's trace as the ops of core/ops/control.h.
#pragma once

#include <functional>

#include "core/function/function.h"

namespace sw {

// A loop's test or body, or a branch.
using Callback = std::function<Results(std::span<const Slot>)>;

Results WhileLoop(const Queue* queue, const Callback& keep_going, const Callback& body,
                  std::span<const Slot> state);
Results ForiLoop(const Queue* queue, const Slot& start, const Slot& stop, const Callback& body,
                 std::span<const Slot> state);
// The branches take no arguments.
Results Cond(const Queue* queue, const Slot& flag, const Callback& if_true,
             const Callback& if_false);

// One of the three as a program holds it: with an argument for each of the op's parameters, and a
// callback for each of its regions. Fails if their numbers or kinds are wrong.
Results CallControlOp(const Op& op, std::span<const Slot> arguments,
                      std::span<const Callback> regions);

}  // namespace sw
