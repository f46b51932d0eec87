/* Programs: functions that are traced once for all sizes, and can be saved (see file.h).
 * docs/programs.md has the details.
 *
 * A spec describes an argument or a result. It is a list of a name, a dtype and a shape:
 *
 *   ["x", float32, ["batch", "length", 64]]   an array; a string names a size
 *   ["rate", float64, null]                   a float
 *   ["count", int64, null]                    an integer, which is a size of that name
 *
 * sw_function_call takes one value for each parameter, and gives one for each result. A number may
 * stand for an array of rank 0. Sizes that the program cannot take give SW_INVALID_ARGUMENT. */
#ifndef STRIDEWISE_PROGRAM_H_
#define STRIDEWISE_PROGRAM_H_

#include "stridewise/function.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Traces `body` now, as sw_function_fuse would, with a placeholder for each of the specs in
 * `parameters`. Its results are arrays, floats and sizes. Other arrays that it uses lie on
 * `device`, where NULL is the default one, and are held by reference. A program that holds none
 * runs wherever its arguments lie. */
SW_API sw_status* SW_CALL sw_program_export(const char* name, sw_function_body body,
                                            void* user_data, sw_device* device,
                                            const sw_list* parameters, sw_function** out_program);

/* Lists of specs. A result's name may be empty, and one of its extents may be a formula such as
 * "2*length + 1", or null if none is known. Gives SW_WRONG_TYPE for any other kind of function. */
SW_API sw_status* SW_CALL sw_program_signature(const sw_function* program, sw_list** out_parameters,
                                               sw_list** out_results);
/* How the exporting language nests the arguments and results: the "structure" of
 * docs/program-format.md. It may be empty, and is valid for as long as the program is. */
SW_API sw_status* SW_CALL sw_program_structure(const sw_function* program,
                                               const char** out_structure);

/* The view's extents: integers and, in the body of a program, sizes. There sw_view_describe gives
 * SW_UNKNOWN_EXTENT for every extent of an array that was computed with a size.
 *
 * A size may stand for any integer or number among the arguments of an op, and the ops add,
 * subtract, multiply, floor_divide, remainder, minimum and maximum make sizes of sizes. The view
 * functions take sizes as the ops "view.slice" (x, axis, start, stop, step), "view.select"
 * (x, axis, index), "view.reshape" and "view.broadcast" (x, shape). The op "number" (x) makes a
 * size or a float of a constant. */
SW_API sw_status* SW_CALL sw_view_shape(sw_view* view, sw_list** out_shape);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_PROGRAM_H_ */
