/* Stridewise: array computations on any CPU or GPU, behind a plain C99 interface.
 *
 *   sw_device* device;
 *   sw_view* x;
 *   sw_list *arguments, *results;
 *   sw_device_get("vulkan", &device);
 *   sw_view_from_host(device, SW_FLOAT32, 1, &count, values, sizeof values, &x);
 *   sw_list_create(&arguments);
 *   sw_list_create(&results);
 *   sw_list_set_object(arguments, SW_APPEND, x);
 *   sw_op_call("sum", NULL, arguments, NULL, results);
 *
 * base.h states the rules for errors, ownership and threads that hold for every call. */
#ifndef STRIDEWISE_STRIDEWISE_H_
#define STRIDEWISE_STRIDEWISE_H_

#include "stridewise/base.h"
#include "stridewise/buffer.h"
#include "stridewise/control.h"
#include "stridewise/device.h"
#include "stridewise/dlpack.h"
#include "stridewise/file.h"
#include "stridewise/function.h"
#include "stridewise/interop.h"
#include "stridewise/kernel.h"
#include "stridewise/list.h"
#include "stridewise/native_kernel.h"
#include "stridewise/program.h"
#include "stridewise/queue.h"
#include "stridewise/view.h"

#endif /* STRIDEWISE_STRIDEWISE_H_ */
