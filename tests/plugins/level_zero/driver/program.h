// Compiles and runs a kernel on Intel's OpenCL runtime for CPUs.
#pragma once

#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>

#include "tests/plugins/level_zero/driver/signature.h"

namespace sw::test_driver {

// Call this before the program registers exit handlers that wait for work, so that those run
// before the runtime's own.
void StartRuntime();

class Program {
 public:
  // `binary` is empty, or what Binary gave for this code. Throws a std::runtime_error with the log.
  Program(std::span<const uint32_t> code, std::string_view binary);

  const Signature& signature() const { return signature_; }
  std::string Binary() const;
  // Returns when the kernel has ended. Pointers are the host's. One call at a time.
  void Run(std::span<const uint64_t> arguments, std::array<size_t, 3> group_size,
           std::array<size_t, 3> group_count) const;

 private:
  Signature signature_;
  std::unique_ptr<_cl_program, decltype(&clReleaseProgram)> program_;
  std::unique_ptr<_cl_kernel, decltype(&clReleaseKernel)> kernel_;
};

}  // namespace sw::test_driver
