/* For language bindings, whose fused functions use more than their arguments: variables of the
 * program that the binding finds only as the body runs.
 *
 * Within the body of a fused function (see sw_function_fuse), the first two functions give the call
 * that is being traced a further argument, and return its placeholder. The trace then belongs to
 * the longer signature, so a later call finds it by passing such values after the other arguments,
 * in the order in which they were added. Outside a trace all three fail with SW_INVALID_STATE. */
#ifndef STRIDEWISE_TRACE_H_
#define STRIDEWISE_TRACE_H_

#include "stridewise/base.h"

#ifdef __cplusplus
extern "C" {
#endif

SW_API sw_status* SW_CALL sw_trace_add_view(sw_view* view, sw_view** out_placeholder);
/* Adds one float, or two that the placeholder stands for as the parts of a complex number. */
SW_API sw_status* SW_CALL sw_trace_add_floats(int32_t count, const double* values,
                                              sw_view** out_placeholder);
/* While the calling thread's trace is paused, its calls run at once, as they do outside a trace. */
SW_API sw_status* SW_CALL sw_trace_set_paused(int32_t paused);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_TRACE_H_ */
