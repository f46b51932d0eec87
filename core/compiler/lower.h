// From a graph to its dispatches: fusion, then a schedule and a kernel for each loop nest.
#pragma once

#include <functional>

#include "core/compiler/dispatch.h"

namespace sw {

// Passes on the dispatches and checks in the order to run them. The graph may gain temporaries.
void LowerGraph(const Device& device, Graph& graph, std::span<const Operand> results,
                const std::function<void(Dispatch)>& on_dispatch,
                const std::function<void(const std::shared_ptr<const Check>&)>& on_check);

}  // namespace sw
