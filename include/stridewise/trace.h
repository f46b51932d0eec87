/* For language bindings, whose fused functions use more than their arguments: variables of the
 * program that the binding finds only as the body runs. stridewise.h leaves this header out, since
 * applications do not need it, but later versions keep it as they do the others.
 *
 * Within the body of a fused function (see sw_function_fuse), the first two functions give the call
 * that is being traced a further argument, and return its placeholder. The trace then belongs to
 * the longer signature, so a later call finds it by passing such values after the other arguments,
 * in the order in which they were added. Outside a trace they fail with SW_INVALID_STATE. */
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

/* The rest are for the body of a program (see program.h). There sw_trace_add_view adds no
 * argument: the program holds the array by reference. */

/* Gives the results their names, which is a list of strings, and the program the text that
 * sw_program_structure returns. */
SW_API sw_status* SW_CALL sw_trace_label_results(const sw_list* names, const char* structure);
/* Whether the body may take two sizes to be equal. If so, the program refuses calls in which they
 * are not. Sizes that are always equal give 1; for others, versions may answer differently. */
SW_API sw_status* SW_CALL sw_trace_assume_equal(sw_view* a, sw_view* b, int32_t* out_is_equal);
/* A list of one string, which describes a size for people. Its wording may change. */
SW_API sw_status* SW_CALL sw_trace_describe_size(sw_view* size, sw_list** out_text);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_TRACE_H_ */
