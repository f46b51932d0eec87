/* Working inside an application that has its own Vulkan device, or OpenCL, Level Zero or CUDA
 * context. docs/interop.md lists the kinds of handles for each driver. */
#ifndef STRIDEWISE_INTEROP_H_
#define STRIDEWISE_INTEROP_H_

#include "stridewise/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A handle, pointer or number of the interface beneath a driver, as in {"VkDevice", device}. Passed
 * in arrays, so it never grows. */
typedef struct sw_native_handle {
  const char* kind;
  uint64_t value;
} sw_native_handle;

typedef struct sw_adoption {
  uint32_t struct_size;
  uint32_t handle_count;
  const sw_native_handle* handles; /* the context, the queue and what they were made with */
  /* Optional: called around each use of the application's queue, from any thread. Neither may call
   * Stridewise. */
  void(SW_CALL* lock)(void* user_data);
  void(SW_CALL* unlock)(void* user_data);
  void* user_data;
} sw_adoption;

/* Makes a further device of `driver` that works in the application's context and on its queue,
 * with only the features that were enabled there. */
SW_API sw_status* SW_CALL sw_device_adopt(const char* driver, const sw_adoption* adoption,
                                          sw_device** out_device);
/* Waits for an adopted device and destroys all that Stridewise made in its context, so that the
 * application may destroy that. Fails while any of its buffers is alive. Later work on the device
 * fails. */
SW_API sw_status* SW_CALL sw_device_close(sw_device* device);

/* The handles are borrowed. Wait for a buffer's work, or order yours after it, before using it. */
SW_API sw_status* SW_CALL sw_device_native_handle(sw_device* device, const char* kind,
                                                  uint64_t* out_value);
SW_API sw_status* SW_CALL sw_queue_native_handle(sw_queue* queue, const char* kind,
                                                 uint64_t* out_value);
SW_API sw_status* SW_CALL sw_buffer_native_handle(sw_buffer* buffer, const char* kind,
                                                  uint64_t* out_value);

/* As sw_buffer_wrap, for the first `size` bytes of a buffer from the device's own context. Calls
 * that use it may return before their work has run, so order that with the two calls below or with
 * sw_queue_synchronize. */
SW_API sw_status* SW_CALL sw_buffer_wrap_native(sw_device* device, const sw_native_handle* handles,
                                                uint32_t handle_count, uint64_t size,
                                                uint32_t flags, sw_deleter deleter, void* user_data,
                                                sw_buffer** out_buffer);

/* As sw_queue_wait and sw_queue_signal, for a semaphore of the application's. The device itself
 * waits and signals, and the second call submits the queue's work so far. */
SW_API sw_status* SW_CALL sw_queue_wait_native(sw_queue* queue, const sw_native_handle* semaphore,
                                               uint64_t value);
SW_API sw_status* SW_CALL sw_queue_signal_native(sw_queue* queue, const sw_native_handle* semaphore,
                                                 uint64_t value);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_INTEROP_H_ */
