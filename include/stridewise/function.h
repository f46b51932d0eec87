/* Functions: the built-in ops, and fused functions made of them. Both are called the same way.
 *
 *   arguments     positional; a missing or null one takes its default
 *   destinations  NULL, or a view (or null) for each result to be written into. It has the
 *                 result's shape, or one that an elementwise op's operands broadcast to, and a
 *                 dtype of the result's kind or a later one: bool, unsigned, signed, float, complex
 *   results       NULL, or a list whose contents a successful call replaces
 *
 * All arrays of a call lie on one device. Results are as if every input were read before any
 * destination is written; a destination that overlaps itself is refused.
 *
 * An index within an array that is out of range touches no memory and gives SW_OUT_OF_RANGE: from
 * the call on the CPU drivers; on the others once, from the next read or wait, and from every use
 * of the call's results. */
#ifndef STRIDEWISE_FUNCTION_H_
#define STRIDEWISE_FUNCTION_H_

#include "stridewise/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What a parameter takes. */
typedef int32_t sw_parameter_type;
#define SW_PARAMETER_ARRAY 1   /* a view */
#define SW_PARAMETER_OPERAND 2 /* a view, or a number that adapts to the arrays' dtype */
#define SW_PARAMETER_BOOL 3
#define SW_PARAMETER_INTEGERS 4 /* an integer or a list of them: axes, or a shape */
#define SW_PARAMETER_DTYPE 5
#define SW_PARAMETER_DEVICE 6 /* a device or its name */
#define SW_PARAMETER_INTEGER 7
#define SW_PARAMETER_NUMBER 8 /* a real number that a fused function must know as it is traced */
#define SW_PARAMETER_STRING 9
#define SW_PARAMETER_ARRAYS 10        /* a list of views */
#define SW_PARAMETER_INDICES 11       /* a list of views and nulls; a null takes its whole axis */
#define SW_PARAMETER_INTEGER_LISTS 12 /* an integer, or a list of what INTEGERS takes */
#define SW_PARAMETER_ANY 13           /* the op's summary says what */

/* In sw_parameter_info: the argument is a list, which a binding may let its callers write as any
 * number of positional arguments. */
#define SW_PARAMETER_FLAG_VARIADIC 1U
/* Likewise: a binding that has keywords takes the argument only by name, because a misplaced one
 * would pass for it. In C it is positional, as all are. */
#define SW_PARAMETER_FLAG_KEYWORD_ONLY 2U

/* In sw_function_info: the op refuses destinations. It works in place, or computes no array. */
#define SW_FUNCTION_FLAG_NO_DESTINATIONS 1U

/* The strings in both structs are valid for as long as the function is. */
typedef struct sw_function_info {
  uint32_t struct_size;
  int32_t parameter_count; /* -1 for a fused function, a program or a kernel */
  const char* name;
  const char* summary;
  int32_t result_count;            /* -1 if it depends on the arguments */
  sw_kind result_kind;             /* of every result; SW_KIND_NULL if they differ */
  const char* const* result_names; /* one for each if result_count exceeds 1; otherwise NULL */
  uint64_t flags;                  /* SW_FUNCTION_FLAG_ bits */
} sw_function_info;

typedef struct sw_parameter_info {
  uint32_t struct_size;
  sw_parameter_type type;
  const char* name;
  const char* default_value; /* as Python spells it; NULL if the parameter is required */
  uint64_t flags;            /* SW_PARAMETER_FLAG_ bits */
} sw_parameter_info;

SW_API sw_status* SW_CALL sw_op_names(sw_list** out_names);
SW_API sw_status* SW_CALL sw_op_find(const char* name, sw_function** out_function);
/* sw_op_find and sw_function_call in one. */
SW_API sw_status* SW_CALL sw_op_call(const char* name, sw_queue* queue, const sw_list* arguments,
                                     const sw_list* destinations, sw_list* results);
/* A quicker sw_function_call, without lists, for an op that gives one array and `count` arguments
 * that are views or NULL. `destination` and `out_result` may be NULL. */
SW_API sw_status* SW_CALL sw_op_apply(sw_function* op, sw_queue* queue, int32_t count,
                                      sw_view* const* arguments, sw_view* destination,
                                      sw_view** out_result);

SW_API sw_status* SW_CALL sw_function_describe(const sw_function* function, sw_function_info* info);
SW_API sw_status* SW_CALL sw_function_parameter(const sw_function* function, int32_t index,
                                                sw_parameter_info* info);
SW_API sw_status* SW_CALL sw_function_call(sw_function* function, sw_queue* queue,
                                           const sw_list* arguments, const sw_list* destinations,
                                           sw_list* results);

/* The kernels that sw_function_call would run for a fused function, in order. Runs none of them.
 * Each is a list of alternating keys and strings, which are for people and may change with any
 * release: name (its ops), summary (what it reads and writes), ir, and code (what the driver gets).
 */
SW_API sw_status* SW_CALL sw_function_explain(sw_function* function, const sw_list* arguments,
                                              sw_list** out_kernels);

/* The body of a fused function: it calls ops and view functions and appends to `results`. A status
 * that it returns passes to the caller of sw_function_call. */
typedef sw_status*(SW_CALL* sw_function_body)(void* user_data, const sw_list* arguments,
                                              sw_list* results);

/* Makes a function that runs what `body` does as few kernels.
 *
 * The body is traced, on the calling thread, once for each signature: the device, the dtypes and
 * shapes of the arrays and the values of all other arguments but floats. Arrays and floats reach
 * it as placeholders (a float as a float64 view of rank 0), also within nested lists. While it
 * runs, that thread's ops are recorded instead of run, and reading an array fails with
 * SW_INVALID_STATE. Other arrays that it uses are held by reference, and its writes to them and to
 * its arguments take effect on each call. So is a DLPack tensor that it imports: that is
 * read-only if it is shared, and otherwise copied anew for each call.
 *
 * `deleter`, if any, is called with `user_data` when the function is destroyed; if this call fails
 * it is not called. */
SW_API sw_status* SW_CALL sw_function_fuse(const char* name, sw_function_body body, void* user_data,
                                           sw_deleter deleter, sw_function** out_function);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_FUNCTION_H_ */
