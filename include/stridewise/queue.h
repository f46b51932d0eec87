/* Queues and timeline semaphores.
 *
 * Work on a queue runs in order. A call may return before its work has run; reading a result
 * waits for it. Work on different queues that shares a buffer runs in the order of the calls, so
 * semaphores are needed only to order work against the host or against unrelated work. Wherever a
 * call takes an optional queue, NULL is the default queue of the device that holds its data.
 *
 * When work fails after its call has returned, its outputs and everything computed from them are
 * marked: each read or export of them returns the failure. For bad indexes, see function.h. */
#ifndef STRIDEWISE_QUEUE_H_
#define STRIDEWISE_QUEUE_H_

#include "stridewise/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* For both, a NULL device is the default one. */
SW_API sw_status* SW_CALL sw_queue_create(sw_device* device, sw_queue** out_queue);
SW_API sw_status* SW_CALL sw_queue_get_default(sw_device* device, sw_queue** out_queue);
/* Waits for the work so far. Returns, once, the first failure since the last such call. */
SW_API sw_status* SW_CALL sw_queue_synchronize(sw_queue* queue, uint64_t timeout_ns);
/* Holds back the queue's later work until the semaphore reaches `value`. Does not block, so the
 * signal may come afterwards from the same thread. */
SW_API sw_status* SW_CALL sw_queue_wait(sw_queue* queue, sw_semaphore* semaphore, uint64_t value);
/* Raises the semaphore to `value` once the queue's work so far has ended. If that work failed,
 * waits on the semaphore return the failure from then on. */
SW_API sw_status* SW_CALL sw_queue_signal(sw_queue* queue, sw_semaphore* semaphore, uint64_t value);

/* A counter that only rises. It belongs to no device, so it can order queues of different ones. */
SW_API sw_status* SW_CALL sw_semaphore_create(uint64_t value, sw_semaphore** out_semaphore);
SW_API sw_status* SW_CALL sw_semaphore_query(sw_semaphore* semaphore, uint64_t* out_value);
/* `value` must exceed the current one. */
SW_API sw_status* SW_CALL sw_semaphore_signal(sw_semaphore* semaphore, uint64_t value);
SW_API sw_status* SW_CALL sw_semaphore_wait(sw_semaphore* semaphore, uint64_t value,
                                            uint64_t timeout_ns);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_QUEUE_H_ */
