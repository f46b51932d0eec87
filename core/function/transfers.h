// Moves strided arrays, and patterns, in and out of devices. Kernels gather and fill; transfers
// move whole runs of bytes.
#pragma once

#include <span>

#include "core/memory/view.h"

namespace sw {

// `size` is checked against the shape.
Ref<View> ViewFromHost(Device& device, DType dtype, DimSpan shape, const void* data, uint64_t size);
void ReadView(View& view, void* data, uint64_t size);
// A new dense array with positive strides, on the view's own device or another.
Ref<View> CopyToDevice(View& view, Device& device);
// The target is dense, with the source's order of axes, and on the same device.
void CopyView(View& source, View& target);

void FillBuffer(const Queue* queue, Buffer& buffer, uint64_t offset, uint64_t length,
                const void* pattern, uint32_t pattern_size);

}  // namespace sw
