// Moves bytes between the host and buffers, and between buffers of any devices. Memory that the
// host cannot address is reached through staging memory, in pieces that overlap in time.
#pragma once

#include <cstdint>

#include "core/memory/buffer.h"

namespace sw {

// The default queue saves a round trip, but a transfer must not wait for a semaphore that holds it
// back: the caller may mean to signal that afterwards.
Ref<Queue> TransferQueue(Device& device);

// Both are finished with `data` when they return.
void ReadBuffer(Buffer& buffer, uint64_t offset, void* data, uint64_t length);
void WriteBuffer(Buffer& buffer, uint64_t offset, const void* data, uint64_t length);

// `queue` is optional, and one of the target's device.
void CopyBuffer(const Queue* queue, Buffer& source, uint64_t source_offset, Buffer& target,
                uint64_t target_offset, uint64_t length);

// Copies within host memory. One core cannot keep up with a GPU's bus, so large ones use them all.
//
// As memcpy.
void CopyOnHost(void* target, const void* source, uint64_t length) noexcept;

}  // namespace sw
