// Copies within host memory. One core cannot keep up with a GPU's bus, so large ones use them all.
#pragma once

#include <cstdint>

namespace sw {

// As memcpy.
void CopyOnHost(void* target, const void* source, uint64_t length) noexcept;

}  // namespace sw
