// Validates a SPIR-V module that has one kernel, and reads what a driver must know of it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace sw::test_driver {

struct Parameter {
  bool is_pointer;
  uint32_t size;
  bool is_local = false;  // its value is then the size of the memory
};

struct Signature {
  // Throws a std::runtime_error with the validator's verdict.
  static Signature Read(std::span<const uint32_t> words);

  std::string name;
  std::vector<Parameter> parameters;
  std::array<uint32_t, 3> group_size = {};  // zeros if any will do
  bool uses_float64 = false;
};

}  // namespace sw::test_driver
