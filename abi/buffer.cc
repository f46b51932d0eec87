#include "core/memory/buffer.h"

#include "abi/boundary.h"
#include "core/device/device.h"
#include "core/function/trace.h"
#include "core/function/transfers.h"
#include "core/memory/transfer.h"
#include "stridewise/interop.h"

using namespace sw;
using namespace sw::abi;

namespace {

// A trace records ops only, so anything else would happen once instead of on each call.
Buffer& GetForAccess(const sw_buffer* buffer, const char* name) {
  CheckNotTracing("access a buffer's bytes");
  return Get<Buffer>(buffer, name);
}

}  // namespace

sw_status* sw_buffer_allocate(sw_device* device, uint64_t size, sw_buffer** out_buffer) {
  return Produce(out_buffer, [&] { return Buffer::Allocate(GetDeviceOrDefault(device), size); });
}

sw_status* sw_buffer_wrap(sw_device* device, void* data, uint64_t size, uint32_t flags,
                          sw_deleter deleter, void* user_data, sw_buffer** out_buffer) {
  return Produce(out_buffer, [&] {
    CheckFlags(flags, SW_FLAG_READ_ONLY);
    Ref<Buffer> buffer = Buffer::Wrap(GetDeviceOrDefault(device), data, size, flags != 0);
    buffer->allocation().SetDeleter(deleter, user_data);
    return buffer;
  });
}

sw_status* sw_buffer_wrap_native(sw_device* device, const sw_native_handle* handles,
                                 uint32_t handle_count, uint64_t size, uint32_t flags,
                                 sw_deleter deleter, void* user_data, sw_buffer** out_buffer) {
  return Produce(out_buffer, [&] {
    CheckFlags(flags, SW_FLAG_READ_ONLY);
    CheckData(handles, handle_count, "handles");
    Ref<Buffer> buffer =
        Buffer::WrapNative(GetDeviceOrDefault(device), {handles, handle_count}, size, flags != 0);
    buffer->allocation().SetDeleter(deleter, user_data);
    return buffer;
  });
}

sw_status* sw_buffer_native_handle(sw_buffer* buffer, const char* kind, uint64_t* out_value) {
  return Answer(out_value, [&] {
    return Get<Buffer>(buffer, "buffer").NativeHandle(&Required(kind, "kind"));
  });
}

sw_status* sw_buffer_describe(const sw_buffer* buffer, sw_buffer_info* info) {
  return Guard([&] {
    const auto& source = Get<Buffer>(buffer, "buffer");
    FillInfo(info, {.flags = source.read_only() ? SW_FLAG_READ_ONLY : 0,
                    .size = source.size(),
                    .device = ToHandle<sw_device>(&source.device())});
  });
}

sw_status* sw_buffer_map(sw_buffer* buffer, uint64_t offset, uint64_t length, uint32_t access,
                         void** out_data) {
  return Answer(out_data,
                [&] { return GetForAccess(buffer, "buffer").Map(offset, length, access); });
}

sw_status* sw_buffer_unmap(sw_buffer* buffer, void* data) {
  return Guard([&] { Get<Buffer>(buffer, "buffer").Unmap(data); });
}

sw_status* sw_buffer_read(sw_buffer* buffer, uint64_t offset, void* data, uint64_t length) {
  return Guard([&] {
    CheckData(data, length, "data");
    ReadBuffer(GetForAccess(buffer, "buffer"), offset, data, length);
  });
}

sw_status* sw_buffer_write(sw_buffer* buffer, uint64_t offset, const void* data, uint64_t length) {
  return Guard([&] {
    CheckData(data, length, "data");
    WriteBuffer(GetForAccess(buffer, "buffer"), offset, data, length);
  });
}

sw_status* sw_buffer_copy(sw_queue* queue, sw_buffer* source, uint64_t source_offset,
                          sw_buffer* target, uint64_t target_offset, uint64_t length) {
  return Guard([&] {
    CopyBuffer(GetOptional<Queue>(queue, "queue"), GetForAccess(source, "source"), source_offset,
               GetForAccess(target, "target"), target_offset, length);
  });
}

sw_status* sw_buffer_fill(sw_queue* queue, sw_buffer* buffer, uint64_t offset, uint64_t length,
                          const void* pattern, uint32_t pattern_size) {
  return Guard([&] {
    CheckData(pattern, pattern_size, "pattern");
    FillBuffer(GetOptional<Queue>(queue, "queue"), GetForAccess(buffer, "buffer"), offset, length,
               pattern, pattern_size);
  });
}
