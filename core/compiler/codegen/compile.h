// Lowers a graph to dispatches (LowerGraph), and compiles each one's IR to an executable with the
// target for the device's format (Compile):
//
//   graph -> Fuse -> MergeStages -> ScheduleNest -> EmitKernel -> IR -> target -> executable
#pragma once

#include <functional>

#include "core/compiler/codegen/dispatch.h"
#include "core/compiler/fusion/fusion.h"
#include "core/compiler/ir/ir.h"
#include "core/device/command.h"

namespace sw {

// How large a kernel may grow on the device.
FusionLimits LimitsFor(const Device& device);

// Whether the kernel's constants are too many to pass with the dispatch. If so, Compile makes it
// read them from one more binding, after the others.
bool SpillsConstants(const Device& device, const ir::Kernel& kernel);

// What the device's driver would be given. For the host, that is the IR as text.
std::string CodeFor(const Device& device, const ir::Kernel& kernel);

// An estimate of the host memory that the kernel's executable takes.
uint64_t ExecutableBytes(const ir::Kernel& kernel);

// Cached by the kernel's contents. Fails if it uses a type that the device lacks. The name is for
// the timeline.
Ref<Executable> Compile(Device& device, const ir::Kernel& kernel, std::string_view name = {});
// The dispatch's executable, from whichever source it has.
Ref<Executable> Compile(Device& device, const Dispatch& dispatch);

// From a graph to its dispatches: fusion, then a schedule and a kernel for each loop nest.
//
// The callbacks receive the dispatches, and the nodes of the checks and of control flow, in
// execution order. The graph may gain temporaries.
void LowerGraph(const Device& device, Graph& graph, std::span<const Operand> results,
                const std::function<void(Dispatch)>& on_dispatch,
                const std::function<void(const Node&)>& on_node);

}  // namespace sw
