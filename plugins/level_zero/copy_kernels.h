// Copies by kernels of our own, for allocations of 4 GiB or more.
//
// On a compute engine, Intel's driver before 24.22 picks a kernel with 32-bit offsets for any copy
// that is itself shorter than 4 GiB, wherever in its allocation it lies. It then copies the wrong
// bytes and reports nothing.
#pragma once

#include <array>
#include <memory>

#include "level_zero/executable.h"

namespace sw::level_zero {

// Calls must come one at a time.
class CopyKernels {
 public:
  explicit CopyKernels(const Device& device) : device_(device) {}

  static bool AreNeededFor(const sw_copy_command& copy);
  void Append(ze_command_list_handle_t list, sw_copy_command copy);

 private:
  // Each work-item copies one word of 1, 4 or 16 bytes.
  Executable& KernelFor(uint64_t word_bytes);

  const Device& device_;
  std::array<std::unique_ptr<Executable>, 3> kernels_;  // each built when it is first needed
};

}  // namespace sw::level_zero
