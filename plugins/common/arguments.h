// Passing a dispatch to a native kernel whose arguments are set one by one, as in OpenCL.
#pragma once

#include <span>
#include <vector>

#include "common/source.h"
#include "common/status.h"

namespace sw::plugin {

// Whatever their bytes, a kernel has at most 255 arguments, in OpenCL and in SPIR-V. The generated
// formats give each of them 8 bytes.
inline constexpr int64_t kMostArgumentBytes = int64_t{255} * 8;

struct Argument {
  uint32_t kind;
  size_t value_bytes;
};

// A pointer to constant memory is a uniform buffer.
inline bool IsBuffer(uint32_t kind) {
  return kind == SW_ARGUMENT_BUFFER || kind == SW_ARGUMENT_UNIFORM_BUFFER;
}

inline std::vector<Argument> CopyArguments(std::span<const sw_native_argument> arguments) {
  std::vector<Argument> copies;
  copies.reserve(arguments.size());
  for (const sw_native_argument& argument : arguments) {
    copies.push_back({argument.kind, SW_DTYPE_BITS(argument.dtype) / 8});
  }
  return copies;
}

// Those of a native kernel, or else of code that must be in `generated_format`, whose arguments are
// its bindings and then the words of its constants.
inline std::vector<Argument> ListArguments(const sw_executable_source& source, bool is_native,
                                           const char* generated_format) {
  if (is_native) return CopyArguments(ArgumentsOf(source));
  CheckFormat(source, generated_format);
  std::vector<Argument> arguments(source.binding_count, {SW_ARGUMENT_BUFFER});
  arguments.insert(arguments.end(), source.constant_bytes / sizeof(uint64_t),
                   {SW_ARGUMENT_VALUE, sizeof(uint64_t)});
  return arguments;
}

// Calls set_buffer(index, binding) or set_value(index, size, value) for each argument. Local memory
// is a value of null.
template <typename SetBuffer, typename SetValue>
void PassArguments(std::span<const Argument> arguments, const sw_dispatch_command& dispatch,
                   const SetBuffer& set_buffer, const SetValue& set_value) {
  const sw_binding* binding = dispatch.bindings;
  const auto* word = static_cast<const uint64_t*>(dispatch.constants);
  for (uint32_t i = 0; i < arguments.size(); ++i) {
    if (IsBuffer(arguments[i].kind)) {
      set_buffer(i, *binding++);
    } else if (arguments[i].kind == SW_ARGUMENT_LOCAL) {
      set_value(i, *word++, nullptr);
    } else {
      set_value(i, arguments[i].value_bytes, word++);
    }
  }
}

}  // namespace sw::plugin
