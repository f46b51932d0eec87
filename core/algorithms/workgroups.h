// Helpers for the GPU kernels of the algorithms' routines.
#pragma once

#include <algorithm>
#include <bit>

#include "core/compiler/ir/builder.h"
#include "core/device/traits.h"

namespace sw {

// The workgroup size for a routine: the largest power of two, up to 256, that the device allows.
inline int GroupSizeFor(const DeviceTraits& device) {
  return static_cast<int>(
      std::bit_floor(static_cast<uint64_t>(std::min<int64_t>(device.workgroup_budget, 256))));
}

// The base-2 logarithm of a positive number, rounded up.
inline int CeilLog2(int64_t number) {
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(number - 1)));
}

// Writes a loop over first, 2 * first and so on, while that is less than `limit`.
inline void ForDoubling(ir::Value first, ir::Value limit,
                        const std::function<void(ir::Value)>& body) {
  ir::Builder& builder = first.builder();
  const ir::Value variable = builder.Variable(first);
  builder.While([&] { return builder.Get(variable) < limit; },
                [&] {
                  const ir::Value value = builder.Get(variable);
                  body(value);
                  builder.Set(variable, value + value);
                });
}

}  // namespace sw
