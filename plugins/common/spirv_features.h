// The answer to the key spirv_features, made from the other keys.
#pragma once

#include <string>

namespace sw::plugin {

// For the Kernel flavour. `has(key)` is whether the device answers a key with 1.
template <typename Has>
std::string KernelSpirvFeatures(const Has& has, bool float16) {
  std::string names = "Addresses Float16Buffer Int8 Int16 Int64 Kernel Linkage Vector16";
  if (float16) names += " Float16";
  if (has("float64")) names += " Float64";
  if (has("int64_atomics")) names += " Int64Atomics";
  return names;
}

}  // namespace sw::plugin
