/* Variant lists: growable sequences of typed slots, and the calling convention of every function.
 *
 *   sw_list_set_int64(list, SW_APPEND, 7);
 *   sw_list_get_float64(list, 0, &value);   fails with SW_WRONG_TYPE: nothing is converted */
#ifndef STRIDEWISE_LIST_H_
#define STRIDEWISE_LIST_H_

#include "stridewise/base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SW_APPEND INT64_MAX /* as the index of a setter: add a slot at the end */

SW_API sw_status* SW_CALL sw_list_create(sw_list** out_list);
SW_API sw_status* SW_CALL sw_list_size(const sw_list* list, int64_t* out_size);
/* New slots are null. */
SW_API sw_status* SW_CALL sw_list_resize(sw_list* list, int64_t size);
SW_API sw_status* SW_CALL sw_list_kind(const sw_list* list, int64_t index, sw_kind* out_kind);
/* In a list of names and values in turn, such as a loaded file, the index of the first value with
 * that name. Fails with SW_NOT_FOUND if there is none. */
SW_API sw_status* SW_CALL sw_list_find(const sw_list* list, const char* name, int64_t* out_index);

SW_API sw_status* SW_CALL sw_list_set_bool(sw_list* list, int64_t index, int32_t value);
SW_API sw_status* SW_CALL sw_list_set_int64(sw_list* list, int64_t index, int64_t value);
SW_API sw_status* SW_CALL sw_list_set_uint64(sw_list* list, int64_t index, uint64_t value);
SW_API sw_status* SW_CALL sw_list_set_float64(sw_list* list, int64_t index, double value);
SW_API sw_status* SW_CALL sw_list_set_complex(sw_list* list, int64_t index, double real,
                                              double imaginary);
SW_API sw_status* SW_CALL sw_list_set_string(sw_list* list, int64_t index, const char* value);
SW_API sw_status* SW_CALL sw_list_set_dtype(sw_list* list, int64_t index, sw_dtype value);
/* Retains a handle of any kind; NULL makes the slot null. A list that would come to hold itself,
 * however indirectly, is refused. */
SW_API sw_status* SW_CALL sw_list_set_object(sw_list* list, int64_t index, void* handle);

SW_API sw_status* SW_CALL sw_list_get_bool(const sw_list* list, int64_t index, int32_t* out_value);
SW_API sw_status* SW_CALL sw_list_get_int64(const sw_list* list, int64_t index, int64_t* out_value);
SW_API sw_status* SW_CALL sw_list_get_uint64(const sw_list* list, int64_t index,
                                             uint64_t* out_value);
SW_API sw_status* SW_CALL sw_list_get_float64(const sw_list* list, int64_t index,
                                              double* out_value);
SW_API sw_status* SW_CALL sw_list_get_complex(const sw_list* list, int64_t index, double* out_real,
                                              double* out_imaginary);
/* The string is valid until the list is changed or released. */
SW_API sw_status* SW_CALL sw_list_get_string(const sw_list* list, int64_t index,
                                             const char** out_value);
SW_API sw_status* SW_CALL sw_list_get_dtype(const sw_list* list, int64_t index,
                                            sw_dtype* out_value);
/* Fails unless the slot holds a handle of `kind`. `out_handle` is the address of a handle variable
 * of that kind, such as an sw_view**. */
SW_API sw_status* SW_CALL sw_list_get_object(const sw_list* list, int64_t index, sw_kind kind,
                                             void* out_handle);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_LIST_H_ */
