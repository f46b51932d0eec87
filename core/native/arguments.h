// Checks a call's arguments against a native kernel's parameters. The code sees an array as bare
// memory, so whatever it would misread is refused.
#pragma once

#include "core/compiler/codegen/dispatch.h"
#include "core/native/program.h"

namespace sw::native {

struct BufferArgument {
  Parameter parameter;
  std::string name;  // for errors
  Tensor given;
  Tensor bound;  // the same, or a copy

  bool is_written() const { return (parameter.access & SW_ACCESS_WRITE) != 0; }
};

struct Arguments {
  std::vector<BufferArgument> buffers;
  std::vector<uint64_t> constants;
  std::vector<FloatConstant> floats;
};

// Checks count, kinds, types and access.
Arguments MatchArguments(const Program& program, std::span<const Operand> operands,
                         const Device& device);

void CheckSize(const BufferArgument& buffer, const Device& device);

// Checks the layout. Errors name the kernel.
NativeLaunch::Window WindowOf(const BufferArgument& buffer, std::span<const Storage> storages,
                              const Device& device, std::string_view kernel);

}  // namespace sw::native
