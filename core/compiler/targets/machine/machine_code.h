// A kernel as machine code, ready to run.
#pragma once

#include "core/compiler/targets/machine/executable_memory.h"
#include "core/compiler/targets/machine/module.h"
#include "stridewise/plugin.h"

namespace sw::machine {

class MachineCode {
 public:
  // The image is what the compiler (llvm/compiler.h) has made of the module's assembly.
  MachineCode(const Module& module, std::string_view image);

  // As the `run` of an sw_host_function.
  sw_code Run(const sw_host_dispatch& dispatch, uint64_t first, uint64_t count) const;

 private:
  const ExecutableMemory memory_;
  const std::vector<AnyFunction> functions_;
  const size_t frame_bytes_;
  const bool bypasses_cache_;
};

}  // namespace sw::machine
