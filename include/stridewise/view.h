/* Views: immutable descriptions of a strided array within a buffer.
 *
 * Element (i, j, ...) lies at byte_offset + (i * strides[0] + j * strides[1] + ...) * item size.
 * Strides count elements and may be zero or negative. Negative axes count from the end. */
#ifndef STRIDEWISE_VIEW_H_
#define STRIDEWISE_VIEW_H_

#include "stridewise/base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SW_MAX_RANK 32

/* In sw_view_info: a placeholder for a float (see sw_function_fuse), which promotes as a number. */
#define SW_VIEW_FLAG_FLOAT 2U
/* A placeholder for a size (see program.h), which may stand wherever an op takes an integer. */
#define SW_VIEW_FLAG_SIZE 4U

/* In sw_view_info: an extent of a placeholder that is not known while tracing. The strides of such
 * a placeholder mean nothing. */
#define SW_UNKNOWN_EXTENT (-1)

/* The pointers and handles are borrowed from the view. */
typedef struct sw_view_info {
  uint32_t struct_size;
  uint32_t flags; /* SW_FLAG_READ_ONLY and SW_VIEW_FLAG_ bits */
  sw_dtype dtype;
  int32_t rank;
  const int64_t* shape;
  const int64_t* strides;
  uint64_t byte_offset;
  sw_buffer* buffer; /* NULL for a placeholder in a trace */
  sw_device* device;
} sw_view_info;

/* NULL strides mean row-major. Every element must lie within the buffer. */
SW_API sw_status* SW_CALL sw_view_create(sw_buffer* buffer, sw_dtype dtype, int32_t rank,
                                         const int64_t* shape, const int64_t* strides,
                                         uint64_t byte_offset, uint32_t flags, sw_view** out_view);
/* A new row-major array with unspecified contents. A NULL device is the default one. */
SW_API sw_status* SW_CALL sw_view_allocate(sw_device* device, sw_dtype dtype, int32_t rank,
                                           const int64_t* shape, sw_view** out_view);
/* A new array with a copy of `size` bytes of row-major data, which must be the whole array. */
SW_API sw_status* SW_CALL sw_view_from_host(sw_device* device, sw_dtype dtype, int32_t rank,
                                            const int64_t* shape, const void* data, uint64_t size,
                                            sw_view** out_view);
SW_API sw_status* SW_CALL sw_view_describe(const sw_view* view, sw_view_info* info);

/* Waits for the array and copies it, in row-major order, into exactly `size` bytes. */
SW_API sw_status* SW_CALL sw_view_read(sw_view* view, void* data, uint64_t size);
/* A copy on another device; the same view if it is there already. */
SW_API sw_status* SW_CALL sw_view_to_device(sw_view* view, sw_device* device, sw_view** out_view);

/* The rest share the view's memory and never copy. */

/* As Python's start:stop:step on one axis: negative positions count from the end and are clamped,
 * so INT64_MIN and INT64_MAX stand for an open end. */
SW_API sw_status* SW_CALL sw_view_slice(sw_view* view, int32_t axis, int64_t start, int64_t stop,
                                        int64_t step, sw_view** out_view);
/* Axis i of the result is axis axes[i] of the view; `rank` is the view's. NULL axes reverse them.
 */
SW_API sw_status* SW_CALL sw_view_transpose(sw_view* view, int32_t rank, const int64_t* axes,
                                            sw_view** out_view);
/* One extent may be -1. Fails where the strides need a copy; the op "reshape" makes one. */
SW_API sw_status* SW_CALL sw_view_reshape(sw_view* view, int32_t rank, const int64_t* shape,
                                          sw_view** out_view);
/* The result is read-only if it repeats elements. */
SW_API sw_status* SW_CALL sw_view_broadcast(sw_view* view, int32_t rank, const int64_t* shape,
                                            sw_view** out_view);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_VIEW_H_ */
