/* Exchange with other array libraries through DLPack 1.x, and its unversioned predecessor.
 *
 * Include <dlpack/dlpack.h> yourself to look inside the tensors. A call that touches memory which
 * another library holds through DLPack is finished with it when it returns. On a device that has
 * DLPack streams, as those of the driver cuda do, it has instead been put in order with the stream
 * that sw_dlpack_stream gives. */
#ifndef STRIDEWISE_DLPACK_H_
#define STRIDEWISE_DLPACK_H_

#include "stridewise/base.h"

#ifdef __cplusplus
extern "C" {
#endif

struct DLManagedTensor;
struct DLManagedTensorVersioned;

/* Flags. With neither of the first two, memory is shared where it can be and copied otherwise. */
#define SW_DLPACK_COPY_ALWAYS 1U
#define SW_DLPACK_COPY_NEVER 2U
/* On export: the consumer takes negative strides. Some end the process on seeing one, so without
 * this flag such a view needs a copy. */
#define SW_DLPACK_NEGATIVE_STRIDES 4U
/* On import: the stream that sw_dlpack_stream gives already waits for the producer's work. Without
 * this flag, the host waits for all streams of the tensor's GPU. */
#define SW_DLPACK_ORDERED 8U

/* In place of a stream. Streams are numbered as for __dlpack__, where 1 is CUDA's default one. */
#define SW_DLPACK_NO_STREAM (-1)

/* The same layout as DLDevice. */
typedef struct sw_dlpack_device {
  int32_t device_type;
  int32_t device_id;
} sw_dlpack_device;

/* On success the tensor is ours, and its deleter is called once its last use has ended. On failure
 * it stays the caller's. With a NULL device, a GPU's tensor stays on its GPU, and host memory goes
 * to the default device if that has host_memory, and to local-task if not. A device without
 * host_memory copies host memory, unless SW_DLPACK_COPY_NEVER makes it try to use that in place.
 * docs/dlpack.md says which GPUs' tensors are taken, and how their work is ordered. */
SW_API sw_status* SW_CALL sw_dlpack_import(struct DLManagedTensorVersioned* tensor,
                                           sw_device* device, uint32_t flags, sw_view** out_view);
SW_API sw_status* SW_CALL sw_dlpack_import_legacy(struct DLManagedTensor* tensor, sw_device* device,
                                                  uint32_t flags, sw_view** out_view);

/* The stream to name to the producer of a tensor at `dl_device` that is to be imported onto
 * `device`, which may be NULL. SW_DLPACK_NO_STREAM if the import would make no use of one. */
SW_API sw_status* SW_CALL sw_dlpack_stream(const sw_dlpack_device* dl_device, sw_device* device,
                                           int64_t* out_stream);

/* Where the view lies, in DLPack's terms. */
SW_API sw_status* SW_CALL sw_dlpack_locate(const sw_view* view, sw_dlpack_device* out_device);

/* Waits for the array; the caller owns the tensor and calls its deleter, on any thread. `dl_device`
 * is where the consumer wants it: NULL for where it is, or {kDLCPU, 0} for host memory. */
SW_API sw_status* SW_CALL sw_dlpack_export(sw_view* view, const sw_dlpack_device* dl_device,
                                           uint32_t flags,
                                           struct DLManagedTensorVersioned** out_tensor);
/* The legacy tensor has no read-only flag, so a read-only view needs a copy. */
SW_API sw_status* SW_CALL sw_dlpack_export_legacy(sw_view* view, const sw_dlpack_device* dl_device,
                                                  uint32_t flags,
                                                  struct DLManagedTensor** out_tensor);

/* As the two above, but where the device has DLPack streams, the consumer's `stream` waits for the
 * array and the host does not. */
SW_API sw_status* SW_CALL sw_dlpack_export_to_stream(sw_view* view,
                                                     const sw_dlpack_device* dl_device,
                                                     uint32_t flags, int64_t stream,
                                                     struct DLManagedTensorVersioned** out_tensor);
SW_API sw_status* SW_CALL sw_dlpack_export_legacy_to_stream(sw_view* view,
                                                            const sw_dlpack_device* dl_device,
                                                            uint32_t flags, int64_t stream,
                                                            struct DLManagedTensor** out_tensor);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_DLPACK_H_ */
