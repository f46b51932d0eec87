// The second tier of the host target: a vectoriser that turns the IR of one work-item into LLVM
// assembly for a range of workgroups, much as ISPC and PoCL do.
//
// Barriers and team reductions cut a kernel into regions. Each region becomes a loop over strips
// of the workgroup's lanes, with a vector lane for each work-item, and then a masked loop over the
// lanes that are left. What is uniform is computed once, ahead of the strips.
//
//   i = group_id * 1024 + local_id        base = group_id * 1024
//   if i < n                              count = min(n - base, 1024)
//     y[i] = x[i] * 2               =>    for lane in 0, 64, ... while lane + 64 <= count:
//                                           y[base + lane :][:64] = x[base + lane :][:64] * 2
//                                         for the rest, 16 at a time: the same with a mask
//
// Values that pass from one region to another lie in the frame (host/frame.h), unless the workgroup
// is small enough to be one strip. A region in which the work-items would diverge or scatter has
// strips of one lane, which is plain scalar code. The code has the interpreter's bits, and calls
// the interpreter's loops for what is rare or has no vector instruction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/compiler/ir/ir.h"
#include "core/compiler/targets/machine/instruction_set.h"

namespace sw::machine {

using AnyFunction = void (*)();

// All that the code gets from its process. It has no address built in, so it can be kept on disk.
struct Environment {
  void* const* bindings;
  const void* constants;
  const AnyFunction* functions;  // the module's
  int64_t group_id[2];           // along the second and third axes
  // Called now and then. It returns whether the dispatch has been stopped.
  bool (*poll)(const Environment& self) noexcept;
  const void* poll_context;
};

// Runs the workgroups from `first` up to `end` along the first axis. False if it was stopped.
using EntryFunction = bool (*)(const Environment* environment, std::byte* frame, int64_t first,
                               int64_t end);

struct Module {
  std::string assembly;  // of an EntryFunction
  std::vector<AnyFunction> functions;
  size_t frame_bytes = 0;
  bool bypasses_cache = false;  // whether it has non-temporal stores
};

// LLVM would take seconds over a longer kernel, and its time grows faster than the length.
inline constexpr size_t kMostInstructions = 8192;

// The workgroup must have one axis, and each team must be the whole workgroup. Returns nothing for
// a kernel that is too long to compile soon, or whose barriers may lie in divergent code.
std::optional<Module> WriteModule(const ir::Kernel& kernel, const InstructionSet& set);

}  // namespace sw::machine
