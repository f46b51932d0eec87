/* Buffers: untyped bytes on one device. Offsets and lengths are in bytes and need no alignment. */
#ifndef STRIDEWISE_BUFFER_H_
#define STRIDEWISE_BUFFER_H_

#include "stridewise/base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sw_buffer_info {
  uint32_t struct_size;
  uint32_t flags; /* SW_FLAG_READ_ONLY */
  uint64_t size;
  sw_device* device; /* borrowed */
} sw_buffer_info;

/* The contents are unspecified. A NULL device is the default one. */
SW_API sw_status* SW_CALL sw_buffer_allocate(sw_device* device, uint64_t size,
                                             sw_buffer** out_buffer);
/* Makes a buffer of the caller's host memory, without a copy. `deleter`, if any, is called when the
 * last use has ended; if this call fails it is not called. A GPU may refuse, or ask for whole
 * pages. */
SW_API sw_status* SW_CALL sw_buffer_wrap(sw_device* device, void* data, uint64_t size,
                                         uint32_t flags, sw_deleter deleter, void* user_data,
                                         sw_buffer** out_buffer);
SW_API sw_status* SW_CALL sw_buffer_describe(const sw_buffer* buffer, sw_buffer_info* info);

/* Waits for the work on the buffer and gives the host access to a range (SW_ACCESS_ bits). Where
 * the host cannot address the device's memory, the pointer is to a copy that unmapping writes back.
 * Give the buffer no work until it is unmapped. */
SW_API sw_status* SW_CALL sw_buffer_map(sw_buffer* buffer, uint64_t offset, uint64_t length,
                                        uint32_t access, void** out_data);
SW_API sw_status* SW_CALL sw_buffer_unmap(sw_buffer* buffer, void* data);

/* Both are finished with `data` when they return. */
SW_API sw_status* SW_CALL sw_buffer_read(sw_buffer* buffer, uint64_t offset, void* data,
                                         uint64_t length);
SW_API sw_status* SW_CALL sw_buffer_write(sw_buffer* buffer, uint64_t offset, const void* data,
                                          uint64_t length);

/* The ranges may overlap. Between two devices the call waits for the source, and a queue, if given,
 * is one of the target's device. */
SW_API sw_status* SW_CALL sw_buffer_copy(sw_queue* queue, sw_buffer* source, uint64_t source_offset,
                                         sw_buffer* target, uint64_t target_offset,
                                         uint64_t length);
/* Repeats a pattern of 1, 2, 4 or 8 bytes; `length` is a multiple of that. */
SW_API sw_status* SW_CALL sw_buffer_fill(sw_queue* queue, sw_buffer* buffer, uint64_t offset,
                                         uint64_t length, const void* pattern,
                                         uint32_t pattern_size);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_BUFFER_H_ */
