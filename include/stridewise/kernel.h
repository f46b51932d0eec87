/* Kernels: what one work-item does, written once for every device. docs/kernels.md describes the
 * language.
 *
 *   sw_kernel_create("def twice(x):\n"
 *                    "    x[sw.global_id(0)] *= 2\n", "twice", &kernel);
 *   sw_kernel_dispatch(kernel, NULL, arguments, 1, &count, NULL);
 *
 * Where the grid holds sizes (see program.h), call the kernel with sw_function_call instead. Two
 * lists then come before its own arguments: the grid, and the workgroup, which may be empty. */
#ifndef STRIDEWISE_KERNEL_H_
#define STRIDEWISE_KERNEL_H_

#include "stridewise/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `entry` names a function in `source`; NULL means the last one. This checks the syntax. Names and
 * types are checked by each dispatch with new kinds of arguments. Both give line, column and
 * cause. */
SW_API sw_status* SW_CALL sw_kernel_create(const char* source, const char* entry,
                                           sw_function** out_kernel);

/* Runs one work-item for each point of the grid, which has `rank` sizes, from 1 to 3 of them.
 * `workgroup` has as many, or is NULL to let Stridewise choose; it need not divide the grid.
 *
 * `arguments` holds views and numbers. A view that the kernel writes must not be read-only or
 * overlap itself. One that it only reads has the values from before the call, even if it overlaps
 * one that is written.
 *
 * An index out of range touches no memory and gives SW_OUT_OF_RANGE: from this call on the CPU
 * drivers, and on the others from the next read or wait. Within the body of a fused function the
 * dispatch is recorded, as ops are. */
SW_API sw_status* SW_CALL sw_kernel_dispatch(sw_function* kernel, sw_queue* queue,
                                             const sw_list* arguments, int32_t rank,
                                             const int64_t* grid, const int64_t* workgroup);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_KERNEL_H_ */
