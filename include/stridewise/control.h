/* Loops and choices that a fused function or a program can hold.
 *
 * Outside a trace each is the plain loop or `if`, on the host, and calls its callbacks at every
 * step. Within one it calls each callback once, with placeholders, and records what that does. So a
 * callback must do the same whenever it is called, and keep none of the views that it is given or
 * makes. It may use any other view, and write in place to that or to its arguments.
 *
 *   queue    NULL, or the queue for the ops that these functions make themselves
 *   state    NULL, or a list of views. A number there, or among a callback's results, becomes a
 *            view of rank 0 in the device's default dtype for its kind
 *   results  NULL, or a list whose contents a successful call replaces
 *
 * A flag is a number or a view of one element, and is true unless it is zero. Reading one waits for
 * the device. A status that a callback returns passes to the caller. A loop stops with
 * SW_INTERRUPTED as any long call does; see sw_set_interrupt_check. */
#ifndef STRIDEWISE_CONTROL_H_
#define STRIDEWISE_CONTROL_H_

#include "stridewise/function.h"

#ifdef __cplusplus
extern "C" {
#endif

/* while (keep_going(state...)) state = body(state...);
 *
 * `keep_going` appends one flag to its results, and `body` the next state, whose views have the
 * dtypes and shapes of those that it was given. */
SW_API sw_status* SW_CALL sw_while_loop(sw_queue* queue, sw_function_body keep_going,
                                        sw_function_body body, void* user_data,
                                        const sw_list* state, sw_list* results);

/* for (i = start; i < stop; ++i) state = body(i, state...);
 *
 * `bounds` holds start and stop. Each is a whole number or an integer view of rank 0, and is read
 * once. `i` is a view of rank 0 in the device's default integer dtype. */
SW_API sw_status* SW_CALL sw_fori_loop(sw_queue* queue, const sw_list* bounds,
                                       sw_function_body body, void* user_data, const sw_list* state,
                                       sw_list* results);

/* results = flag ? if_true(operands...) : if_false(operands...);
 *
 * `arguments` holds the flag and then the operands, which may be anything. Within a trace both
 * branches must return the same dtypes and shapes, unless the flag is a number. */
SW_API sw_status* SW_CALL sw_cond(sw_queue* queue, sw_function_body if_true,
                                  sw_function_body if_false, void* user_data,
                                  const sw_list* arguments, sw_list* results);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_CONTROL_H_ */
