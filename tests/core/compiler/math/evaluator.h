// Runs the arithmetic of a kernel one work-item at a time, as a device of chosen quality would.
#pragma once

#include <cstdint>
#include <vector>

#include "core/compiler/ir/ir.h"

namespace sw::math {

struct Device {
  const char* name;
  bool approximate;  // division and square root err by up to 2.5 and 4 ULP of float32
  bool flushes;      // subnormal operands and results become zeros
  bool fuses;        // kFma rounds once
};

// Knows only the instructions that may remain after Expand, and throws on the others.
class Evaluator {
 public:
  Evaluator(ir::Kernel kernel, Device device);

  // Loads from bindings 0 and 1 give a and b. Returns what was stored. All three are bit patterns.
  uint64_t Run(uint64_t a, uint64_t b);

 private:
  uint64_t Compute(const ir::Instruction& instruction);
  template <typename T>
  uint64_t ComputeFloat(const ir::Instruction& instruction, T a, T b, T c);
  template <typename T>
  T Flush(T x) const;
  template <typename T>
  T Approximate(long double exact, double max_ulp);

  ir::Kernel kernel_;
  Device device_;
  std::vector<uint64_t> values_;
  std::vector<size_t> jumps_;  // where each control instruction may go
  uint64_t noise_ = 1;
};

}  // namespace sw::math
