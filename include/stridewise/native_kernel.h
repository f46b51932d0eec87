/* Native kernels: SPIR-V, OpenCL C, PTX, a cubin or a C function, each for one kind of device. They
 * are called with sw_kernel_dispatch.
 *
 *   sw_native_kernel_source source = {.struct_size = sizeof source, .opencl_c = text};
 *   sw_kernel_create_native(&source, &kernel); */
#ifndef STRIDEWISE_NATIVE_KERNEL_H_
#define STRIDEWISE_NATIVE_KERNEL_H_

#include "stridewise/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Does the work-items from `first` up to `end`, numbered in row-major order. Each argument points
 * to an array's first element or to a number. Several threads may run disjoint ranges at once. */
typedef void(SW_CALL* sw_host_kernel)(void* const* arguments, int64_t first, int64_t end);

typedef struct sw_spirv_module {
  const void* data;
  uint64_t size; /* in bytes */
} sw_spirv_module;

/* Code for one kind of device: exactly one of `modules`, `opencl_c`, `function`, `library`, `ptx`
 * and `cubin`. Zero the other fields. docs/native-kernels.md describes each kind. */
typedef struct sw_native_kernel_source {
  uint32_t struct_size;
  const char* entry; /* a library's symbol, or a kernel's name; NULL if there is just one kernel */

  const sw_spirv_module* modules; /* of one flavour, which are linked */
  int64_t module_count;
  /* Optional: specialisation constants, as alternating keys (name or int64 SpecId) and numbers. */
  const sw_list* constants;

  const char* opencl_c;

  sw_host_kernel function; /* must outlive the kernel and its work */
  const char* library;     /* the path of a shared library, which is never unloaded */
  const char* signature;   /* of either, as in "const float32* x, float32* out, int64 n" */

  /* Either of these needs `entry` and `signature`. */
  const char* ptx;
  const void* cubin;
  uint64_t cubin_size; /* in bytes */
} sw_native_kernel_source;

/* Copies what it needs of `source`. SPIR-V is validated and linked here. What depends on the
 * device, such as building OpenCL C, is left to the first dispatch there.
 *
 * Unlike a portable kernel, a native one takes only row-major views without gaps, its indexes are
 * not checked, and on a GPU driver its grid must be a whole number of workgroups. */
SW_API sw_status* SW_CALL sw_kernel_create_native(const sw_native_kernel_source* source,
                                                  sw_function** out_kernel);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_NATIVE_KERNEL_H_ */
