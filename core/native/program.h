// A native kernel's code for one device, and what is known of how to call it.
#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "core/base/dtype.h"
#include "stridewise/plugin.h"

namespace sw::native {

using Axes = std::array<uint32_t, 3>;
using Number = std::variant<bool, int64_t, uint64_t, double>;

struct NumberType {
  DType dtype = DType::kNone;  // none if unknown, or if there are several
  bool has_any_sign = false;   // as the integers of the Kernel flavour

  bool operator==(const NumberType&) const = default;
  bool Admits(DType other) const;
  std::string Name() const;
  // For bool, an integer, float32 or float64. Fails if the number is of another kind, or too large.
  uint64_t Encode(const Number& number) const;
};

struct Parameter {
  std::string name;  // may be empty
  uint32_t kind;     // SW_ARGUMENT_; a pointer to constant memory is a uniform buffer
  NumberType type;

  // A buffer is a fixed part and then any number of elements.
  uint32_t access = 0;
  uint64_t fixed_bytes = 0;
  uint64_t element_bytes = 0;  // 0 if it has none, or they are unknown
  uint64_t padded_bytes = 0;   // of each element of an array with gaps, or else 0
  uint64_t alignment = 1;
  uint32_t set = 0;
  uint32_t binding = 0;

  uint32_t offset = 0;  // of anything else, in the constants

  bool is_buffer() const {
    return kind == SW_ARGUMENT_BUFFER || kind == SW_ARGUMENT_UNIFORM_BUFFER;
  }
};

struct Program {
  std::vector<Parameter> parameters;
  uint32_t constant_bytes = 0;
  Axes workgroup{};                 // zeros if any will do
  uint32_t max_workgroup_size = 0;  // 0 if only the device limits it
  uint64_t local_memory_bytes = 0;

  // Unless it is a buffer, the parameter gets the next 8 bytes of the constants.
  void Append(Parameter parameter);
};

}  // namespace sw::native
