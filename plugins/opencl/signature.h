// The arguments of a kernel that was built from source with -cl-kernel-arg-info.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "opencl/api.h"

namespace sw::opencl {

class Signature {
 public:
  // Fails on an argument that a dispatch cannot pass.
  explicit Signature(cl_kernel kernel);
  Signature(const Signature&) = delete;
  Signature& operator=(const Signature&) = delete;

  const std::vector<sw_native_argument>& arguments() const { return arguments_; }

 private:
  std::deque<std::string> names_;  // which the arguments point into
  std::vector<sw_native_argument> arguments_;
};

}  // namespace sw::opencl
