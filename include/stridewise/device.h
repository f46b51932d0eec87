/* Drivers and their devices.
 *
 * A driver is a plugin that is loaded when it is first named, from the "plugin_path" setting and
 * then from beside this library, and is never unloaded. A name gives the same device handle for
 * the life of the process; the device starts when it is first given work. */
#ifndef STRIDEWISE_DEVICE_H_
#define STRIDEWISE_DEVICE_H_

#include "stridewise/base.h"

#ifdef __cplusplus
extern "C" {
#endif

struct sw_driver_table;

/* Adds a driver that is part of the program (see plugin.h). The table must stay valid for good. */
SW_API sw_status* SW_CALL sw_driver_register(const struct sw_driver_table* table);
/* The names of all registered drivers and of all plugin files found. Loads nothing. */
SW_API sw_status* SW_CALL sw_driver_names(sw_list** out_names);
/* A driver's devices, at least one; or a status that says why it has none. "gpu" gives each real
 * GPU once, the best first; "cpu" and "auto" mean what they do to sw_device_get. */
SW_API sw_status* SW_CALL sw_driver_devices(const char* driver, sw_list** out_devices);

/* `name` is "driver", "driver:index", "cpu", "gpu" (the best real one), "auto" (that or else the
 * CPU), or several with commas between them, for the first that starts. NULL is the default. */
SW_API sw_status* SW_CALL sw_device_get(const char* name, sw_device** out_device);
/* "driver:index", valid for good. */
SW_API sw_status* SW_CALL sw_device_name(const sw_device* device, const char** out_name);

/* Every property, as alternating names and values (strings or int64).
 *
 * Strings   driver, description, vendor, driver_version, type ("cpu", "gpu" or "other"),
 *           native_formats and spirv_version (what native kernels it takes; perhaps empty),
 *           machine_code (on the CPU drivers: the instruction set, or "off: " and the reason)
 * Limits    memory_bytes, max_allocation_bytes, compute_units, max_workgroup_size,
 *           max_workgroup_count, max_local_memory_bytes
 * 0 or 1    host_memory (its arrays are plain host memory), int8, int16, int64, float64, offloads
 * Counters  bytes_in_use, peak_bytes_in_use (since the last trim), bytes_pooled, recordings (that
 *           its driver holds), and the totals so far of allocations, allocated_bytes,
 *           compiled_kernels, loaded_kernels (from the cache on disk), machine_code_kernels (of
 *           all CPU devices together), dispatches, and among those replayed_dispatches and
 *           offloaded_dispatches (whole ops that the driver's own library has run) */
SW_API sw_status* SW_CALL sw_device_properties(sw_device* device, sw_list** out_properties);
/* One property that is an integer. */
SW_API sw_status* SW_CALL sw_device_query(sw_device* device, const char* name, int64_t* out_value);

/* Waits for the work so far on all of the device's queues; see sw_queue_synchronize. */
SW_API sw_status* SW_CALL sw_device_synchronize(sw_device* device, uint64_t timeout_ns);

/* Frees the device's pooled memory, and its cached plans and traces, which calls make again. */
SW_API sw_status* SW_CALL sw_device_trim(sw_device* device);
/* Caps bytes_in_use plus bytes_pooled: past it the pool gives memory back, and then allocations
 * fail. 0 returns to the default, which is memory_bytes. */
SW_API sw_status* SW_CALL sw_device_set_memory_budget(sw_device* device, uint64_t bytes);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_DEVICE_H_ */
