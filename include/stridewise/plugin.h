/* The interface between the core and a driver.
 *
 * A driver named NAME is a shared library stridewise-driver-NAME.so that exports sw_plugin_entry.
 * It does not link to the core, and it need know no op: it provides memory, turns code into
 * executables and runs batches of copies and dispatches. offload.h lets it take whole ops too.
 *
 * The core checks every range and limit before it calls, never passes a size or count of zero, and
 * keeps memory, executables and recordings alive until the work that uses them has ended. Entries
 * are called from any thread, at the same time, except where they say otherwise. None may throw or
 * print. */
#ifndef STRIDEWISE_PLUGIN_H_
#define STRIDEWISE_PLUGIN_H_

#include "stridewise/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Changes only with a break. Within a version, structs and tables grow at their ends. */
#define SW_PLUGIN_ABI_VERSION 1U

/* Defined by each driver as it likes. */
typedef struct sw_driver_device sw_driver_device;
typedef struct sw_driver_memory sw_driver_memory;
typedef struct sw_driver_executable sw_driver_executable;
typedef struct sw_driver_queue sw_driver_queue;
typedef struct sw_driver_recording sw_driver_recording;

/* Defined in interop.h. */
struct sw_adoption;
struct sw_native_handle;
/* Defined in offload.h. */
struct sw_offload_request;
struct sw_offload_answer;

/* What the core offers a driver; valid for good. */
typedef struct sw_plugin_host {
  uint32_t struct_size;
  /* The only source of the statuses that a driver returns. */
  sw_status*(SW_CALL* status_create)(sw_code code, const char* message);
  /* A setting (see sw_configure), valid for good; NULL if it is unset or unknown to the core. */
  const char*(SW_CALL* setting)(const char* name);
  /* Only for what a setting has asked for, where no status can carry it. */
  void(SW_CALL* log)(sw_log_level level, const char* message);
} sw_plugin_host;

/* ---- Memory ---- */

/* For dispatches and copies; aligned to at least 16 bytes. */
#define SW_MEMORY_DEVICE 1U
/* Host memory that serves only as one side of a copy whose other side is device memory. */
#define SW_MEMORY_STAGING 2U

/* Memory as another interface to the same device can import it. */
typedef struct sw_exported_memory {
  uint32_t struct_size;
  uint32_t is_dedicated; /* the block was allocated for this memory alone */
  int64_t handle;        /* the system's, of the block; the caller's to close */
  uint64_t block_size;
  uint64_t offset; /* of the memory within the block */
} sw_exported_memory;

/* ---- Executables ---- */

/* The code is an sw_host_function. */
#define SW_FORMAT_HOST "host-function-v1"
/* SPIR-V 1.5 of the Shader flavour, without descriptors. The push constants are each binding's
 * device address (8 bytes, offset included), followed by the constants. */
#define SW_FORMAT_SPIRV_VULKAN "spirv-vulkan-v1"
/* SPIR-V 1.2 of the Kernel flavour, with 64-bit addresses. The arguments are a global pointer for
 * each binding (offset included), then a 64-bit integer for each 8 bytes of the constants. */
#define SW_FORMAT_SPIRV_KERNEL "spirv-kernel-v1"
/* OpenCL C 1.2 source. The arguments are a global pointer and a ulong byte offset for each binding,
 * then a ulong for each 8 bytes of the constants. */
#define SW_FORMAT_OPENCL_C "opencl-c-v1"
/* PTX 7.0 text, with no null at its end, for the key compute_capability. The parameters are a
 * 64-bit address for each binding (offset included), then 64 bits for each 8 bytes of the
 * constants. */
#define SW_FORMAT_PTX "ptx-v1"

/* The formats of users' native kernels. A driver gets only those that it lists in native_formats,
 * and only SPIR-V that is valid, linked, specialised and within spirv_version and spirv_features.
 * Each buffer argument takes the next binding, whose offset is a multiple of the key
 * storage_offset_alignment or uniform_offset_alignment. */

/* SPIR-V of the Shader flavour. The source's arguments are its buffers, each with a descriptor.
 * The push constants are the constants. */
#define SW_FORMAT_NATIVE_SPIRV_SHADER "native-spirv-shader-v1"
/* SPIR-V of the Kernel flavour, with 64-bit addresses. The source's arguments are the kernel's. A
 * buffer is a pointer (offset included), and each other argument takes the next 8 bytes of the
 * constants. The workgroup size comes with each dispatch. */
#define SW_FORMAT_NATIVE_SPIRV_KERNEL "native-spirv-kernel-v1"
/* OpenCL C source, called likewise. The source states no arguments, bindings or constants: the
 * driver finds them, for executable_describe. An empty entry point means the only kernel. */
#define SW_FORMAT_NATIVE_OPENCL_C "native-opencl-c-v1"
/* PTX text and a cubin, both unchecked, and called as the Kernel flavour is. The source's arguments
 * are what the user says that the kernel takes. */
#define SW_FORMAT_NATIVE_PTX "native-ptx-v1"
#define SW_FORMAT_NATIVE_CUBIN "native-cubin-v1"

#define SW_ARGUMENT_BUFFER 1U
#define SW_ARGUMENT_UNIFORM_BUFFER 2U /* elsewhere than in Vulkan, a constant pointer */
#define SW_ARGUMENT_VALUE 3U          /* one number, in the first bytes of its 8 */
#define SW_ARGUMENT_LOCAL 4U          /* local memory; its 8 bytes give the size */

/* One argument of a native kernel. Passed in arrays, so it never grows. */
typedef struct sw_native_argument {
  const char* name;
  uint32_t kind;   /* SW_ARGUMENT_ */
  uint32_t access; /* of a buffer: SW_ACCESS_ bits */
  sw_dtype dtype;  /* of a value, or of a buffer's numbers; 0 if those are unknown */
  uint32_t lanes;  /* the numbers in each of a buffer's vectors, or else 1 */
  uint32_t set;    /* with `binding`, where a descriptor goes */
  uint32_t binding;
} sw_native_argument;

/* What only the driver's compiler knows of a native kernel. */
typedef struct sw_executable_info {
  uint32_t struct_size;
  uint32_t workgroup_size[3];  /* that the code requires, or zeros */
  uint32_t max_workgroup_size; /* in work-items */
  uint32_t argument_count;
  const sw_native_argument* arguments; /* valid as long as the executable */
  uint64_t local_memory_bytes;         /* without that of the arguments */
} sw_executable_info;

/* Tells work on the host that the program has interrupted its call; like C++'s std::stop_token. */
typedef struct sw_stop_token {
  uint32_t struct_size;
  /* Other than 0 once the work should end with SW_INTERRUPTED. Any thread may ask, and the one that
   * submitted must do so every few milliseconds, also while it waits for others. On that thread
   * this may run the program's code, which may submit more work, so hold no lock. `cost` is roughly
   * the nanoseconds that the thread has spent since it last asked. */
  int32_t(SW_CALL* is_stopped)(struct sw_stop_token* self, uint64_t cost);
} sw_stop_token;

typedef struct sw_host_dispatch {
  uint32_t struct_size;
  uint32_t workgroup_count[3];
  void* const* bindings; /* the address of each binding's first byte */
  const void* constants;
  sw_stop_token* stop; /* the command's, or NULL */
} sw_host_dispatch;

typedef struct sw_host_function {
  /* Runs `count` workgroups from `first`, numbered with the first axis fastest. Disjoint ranges
   * may run at the same time. Returns SW_OK or why it could not run. */
  sw_code(SW_CALL* run)(void* context, const sw_host_dispatch* dispatch, uint64_t first,
                        uint64_t count);
  void* context; /* outlives the executable */
} sw_host_function;

/* Valid only during executable_create. */
typedef struct sw_executable_source {
  uint32_t struct_size;
  uint32_t workgroup_size[3];
  uint32_t binding_count;
  uint32_t constant_bytes; /* a multiple of 8, perhaps 0 */
  const char* format;
  const char* entry_point;
  const void* code;
  uint64_t code_size;
  /* NULL, or what executable_save gave for the same source on the same device and driver version.
   * Use it instead of the code; if that fails, the core calls again without it. */
  const void* binary;
  uint64_t binary_size;
  /* Only for the native formats. */
  const sw_native_argument* arguments;
  uint64_t argument_count;
} sw_executable_source;

/* Takes a copy of an executable's binary. */
typedef void(SW_CALL* sw_binary_sink)(void* user_data, const void* binary, uint64_t size);

/* ---- Commands ---- */

#define SW_COMMAND_COPY 1U
#define SW_COMMAND_DISPATCH 2U
/* Only for the kinds that the driver lists in native_semaphores. Each is alone in its batch, and is
 * never timed. */
#define SW_COMMAND_WAIT 3U   /* later commands, of later batches too, start after the semaphore */
#define SW_COMMAND_SIGNAL 4U /* when all earlier commands have ended */
/* Only for a driver with recording_create, and never timed. */
#define SW_COMMAND_REPLAY 5U

/* The command starts only when all earlier ones of its batch have ended and their writes are
 * visible. Without this flag it may overlap the commands back to the last one that had it. */
#define SW_COMMAND_FLAG_AFTER_BARRIER 1U
/* Set on all commands of a batch or on none, and only for a driver with queue_times. */
#define SW_COMMAND_FLAG_TIMED 2U

/* The first member of each command; `type` says which struct it begins. */
typedef struct sw_command {
  uint32_t struct_size;
  uint32_t type;
  uint32_t flags;
} sw_command;

/* The ranges do not overlap, and have any alignment. */
typedef struct sw_copy_command {
  sw_command header;
  sw_driver_memory* source;
  uint64_t source_offset;
  sw_driver_memory* target;
  uint64_t target_offset;
  uint64_t length;
} sw_copy_command;

/* Passed in arrays, so it never grows. The offset is aligned only as the code's own accesses need.
 * Bindings of one dispatch may share memory. */
typedef struct sw_binding {
  sw_driver_memory* memory;
  uint64_t offset;
  uint64_t length;
  uint32_t access; /* SW_ACCESS_ bits */
} sw_binding;

typedef struct sw_dispatch_command {
  sw_command header;
  uint32_t workgroup_count[3];
  sw_driver_executable* executable;
  const sw_binding* bindings; /* as many as the executable's source stated */
  const void* constants;      /* likewise; aligned to 8 bytes */
  /* Roughly the nanoseconds that one CPU core would need, for choosing how many threads to wake. */
  uint64_t cost;
  uint32_t workgroup_size[3]; /* only for the native formats */
  uint32_t reserved;          /* 0; without it, a later field could hide in padding */
  /* NULL unless the device is synchronous. A driver that ignores it cannot be interrupted. */
  sw_stop_token* stop;
} sw_dispatch_command;

/* Waits for or signals one of the application's own semaphores, without the host. */
typedef struct sw_semaphore_command {
  sw_command header;
  const char* kind;
  uint64_t handle;
  uint64_t value;
} sw_semaphore_command;

/* In nanoseconds, on a clock of the device's that may start anywhere. */
typedef struct sw_command_time {
  uint64_t start;
  uint64_t end;
} sw_command_time;

/* ---- Recordings ---- */

/* A recording is a sequence of dispatches that is given once and replayed many times, like a
 * reusable command buffer with a binding table. It names no memory: each replay brings a table of
 * bindings, and the values of the constants that vary. */

/* Part of an entry of the binding table. Passed in arrays, so it never grows. */
typedef struct sw_recorded_binding {
  uint32_t entry;
  uint32_t access; /* SW_ACCESS_ bits */
  uint64_t offset; /* from the entry's own */
  uint64_t length;
} sw_recorded_binding;

/* A field of a dispatch's constants that takes the first bytes of one of the replay's values.
 * Passed in arrays, so it never grows. */
typedef struct sw_recorded_field {
  uint32_t value;
  uint32_t offset; /* in bytes, a multiple of the size */
  uint32_t size;   /* 4 or 8 */
} sw_recorded_field;

/* As sw_dispatch_command, and never of a native format or from offload_create. */
typedef struct sw_recorded_dispatch {
  uint32_t struct_size;
  uint32_t flags; /* 0 or SW_COMMAND_FLAG_AFTER_BARRIER; 0 for the first */
  uint32_t workgroup_count[3];
  uint32_t field_count;
  sw_driver_executable* executable; /* outlives the recording */
  const sw_recorded_binding* bindings;
  const void* constants;
  const sw_recorded_field* fields;
  uint64_t cost;
} sw_recorded_dispatch;

/* Valid only during recording_create. */
typedef struct sw_recording_source {
  uint32_t struct_size;
  uint32_t entry_count; /* of the binding table */
  uint32_t value_count; /* perhaps 0 */
  uint32_t dispatch_count;
  const sw_recorded_dispatch* const* dispatches;
} sw_recording_source;

/* Stands for the recording's dispatches, of which the first takes this command's flags. Replays of
 * one recording may be unfinished on several queues at once, each with its own table and values. */
typedef struct sw_replay_command {
  sw_command header;
  sw_driver_recording* recording;
  const sw_binding* table; /* each with the access of all its parts together */
  const uint64_t* values;
  sw_stop_token* stop; /* as in sw_dispatch_command */
} sw_replay_command;

/* ---- The driver ---- */

typedef struct sw_driver_table {
  uint32_t struct_size;
  uint32_t abi_version; /* SW_PLUGIN_ABI_VERSION */
  const char* name;
  void* self; /* passed to the entries that have no other handle */

  /* Required entries. */

  /* Called first, and once. With no device to offer it returns a status that says why. */
  sw_status*(SW_CALL* initialize)(void* self, const sw_plugin_host* host,
                                  uint32_t* out_device_count);

  /* Returns 1 and sets the value, or 0 for a key that the driver does not know. A value below 1
   * counts as unknown. An unknown limit means none, but for max_local_memory_bytes, which is then
   * 0. Keys, formats and kinds of handles with a dot in them are free for vendors' own use.
   *
   * Required  memory_bytes, max_allocation_bytes
   * Limits    compute_units, max_workgroup_size, max_workgroup_count (both along the first axis),
   *           max_local_memory_bytes, max_argument_bytes (bindings and constants together, as the
   *           format lays them out)
   * 0 or 1    int8, int16, int64, float64: code may compute with, load and store that type;
   *           float64 counts only with int64
   *           int64_atomics, float32_atomic_add, float64_atomic_add: code may use those atomic
   *           instructions on bindings; with the prefix local_, on local memory
   *           exact_division: with the driver's build options, division and square roots of
   *           floats are correctly rounded, so code need not correct them
   *           float16_conversions: code may convert float16 with the device's instructions. OpenCL
   *           C then calls vload_half and vstore_half_rte. SPIR-V for Vulkan declares Float16, and
   *           asks for DenormPreserve, RoundingModeRTE and SignedZeroInfNanPreserve at 16 bits
   *           float_controls: SPIR-V may ask to preserve signed zeros, infinities and NaNs
   *           float32_subnormals, float64_subnormals: code keeps subnormals of that type, so
   *           it need not compare and convert them by their bits
   *           denorm_preserve: to keep them, SPIR-V must ask for DenormPreserve
   *           emulated_fma: OpenCL C's fma() of floats is much slower than its mad()
   *           host_memory: device memory is plain host memory, and memory_import_host takes any
   *           subgroup_shuffle: SPIR-V may use OpGroupNonUniformShuffleXor, and PTX shfl; see
   *           subgroup_size
   *           cuts_loops: once a work-item has run some number of iterations in all, each of its
   *           loops ends after one; users' kernels then look for that, and fail
   *           synchronous: work has ended when queue_submit returns; see there
   * Native    spirv_version (as in a module's header), scalar_block_layout (0 or 1),
   *           max_workgroup_size_y and _z, max_workgroup_count_y and _z,
   *           storage_offset_alignment, uniform_offset_alignment, max_storage_binding_bytes,
   *           max_uniform_binding_bytes
   * Choice    integrated: the GPU has no memory of its own, so "gpu" prefers others
   *           preference: among the drivers of one GPU, "gpu" takes the highest. Those of OpenCL,
   *           Level Zero, Vulkan and CUDA say 10, 20, 30 and 40
   * Other     dlpack_device_type: kDLExtDev if unknown
   *           dlpack_device_id: with memory_address, the number that tensors give the device
   *           dlpack_stream: likewise, a stream as DLPack numbers them, which is in order with all
   *           the device's queues: work on either side starts after what the other was given before
   *           compute_capability: for PTX, as in 86 for 8.6
   *           subgroup_size: only if, in every workgroup whose first size is a multiple of it,
   *           each subgroup has exactly that many work-items; native formats are exempt */
  int32_t(SW_CALL* device_query)(void* self, uint32_t index, const char* key, int64_t* out_value);
  /* A string that is valid for good, or NULL for a key that the driver does not know.
   *
   * Required  description, format (the SW_FORMAT_ that executables are made from)
   * Native    native_formats, spirv_features (the capabilities, extensions and further Vulkan
   *           features that modules may need): names, with spaces between them
   * Other     vendor, driver_version, type ("cpu", "gpu" or "other"), uuid (32 hexadecimal digits)
   *           native_semaphores: the kinds that wait and signal commands take, likewise
   *           matrix_tiles: the cooperative matrix products of subgroups that code may use, each
   *           as in "float16:float32:16x16x16" (the factors, the sum, and M, N and K), likewise */
  const char*(SW_CALL* device_query_string)(void* self, uint32_t index, const char* key);
  /* Called until it succeeds once. Unless it is adopted, the device lives until the process ends.
   */
  sw_status*(SW_CALL* device_create)(void* self, uint32_t index, sw_driver_device** out_device);

  /* `*out_host_address` is where the host can coherently read and write the memory while no work
   * uses it, or NULL. Staging memory must have one. Fail with SW_OUT_OF_MEMORY to make the core
   * free what it can and try again. */
  sw_status*(SW_CALL* memory_allocate)(sw_driver_device* device, uint32_t kind, uint64_t size,
                                       sw_driver_memory** out_memory, void** out_host_address);
  void(SW_CALL* memory_free)(sw_driver_device* device, sw_driver_memory* memory);

  sw_status*(SW_CALL* executable_create)(sw_driver_device* device,
                                         const sw_executable_source* source,
                                         sw_driver_executable** out_executable);
  void(SW_CALL* executable_destroy)(sw_driver_device* device, sw_driver_executable* executable);

  /* A queue has a completion counter that starts at 0. It is destroyed only when idle. */
  sw_status*(SW_CALL* queue_create)(sw_driver_device* device, sw_driver_queue** out_queue);
  void(SW_CALL* queue_destroy)(sw_driver_device* device, sw_driver_queue* queue);
  /* Starts a batch after all earlier batches of the queue, and raises the counter to `value` when
   * it has ended. The batch sees what the host wrote, and what any batch that was seen to end
   * wrote; at its end the host sees what it wrote. The commands are valid only during the call.
   * After a failure no part of the batch may still be running, and the counter never takes `value`.
   *
   * Calls for one queue come one at a time with rising values. On a synchronous device they may
   * overlap, `value` means nothing and queue_wait is never called. */
  sw_status*(SW_CALL* queue_submit)(sw_driver_queue* queue, const sw_command* const* commands,
                                    uint32_t command_count, uint64_t value);
  /* Waits until the counter reaches `value`, which is that of a submitted batch, or until the
   * timeout, which is no failure and may be 0; then reports the counter. Report lost work as
   * SW_DEVICE_LOST. */
  sw_status*(SW_CALL* queue_wait)(sw_driver_queue* queue, uint64_t value, uint64_t timeout_ns,
                                  uint64_t* out_counter);

  /* Optional entries: NULL, or beyond struct_size, where a driver has none. */

  /* Device memory that is the caller's host memory, freed by memory_free. `access` is what the
   * host's pages allow. `*out_host_address` is as for memory_allocate. Required with host_memory.
   */
  sw_status*(SW_CALL* memory_import_host)(sw_driver_device* device, void* data, uint64_t size,
                                          uint32_t access, sw_driver_memory** out_memory,
                                          void** out_host_address);
  /* Passes the compiled form of an executable to `sink`, once, for the core's cache on disk. The
   * device's "description" and "driver_version" must tell apart all that cannot share binaries. */
  sw_status*(SW_CALL* executable_save)(sw_driver_device* device, sw_driver_executable* executable,
                                       sw_binary_sink sink, void* user_data);
  /* Fills in as much of `info` as its struct_size covers, for an executable of a native format.
   * Required with SW_FORMAT_NATIVE_OPENCL_C. */
  sw_status*(SW_CALL* executable_describe)(sw_driver_device* device,
                                           sw_driver_executable* executable,
                                           sw_executable_info* info);

  /* Gives the times of a timed batch's commands. Called once, after the batch was seen to end and
   * perhaps during a submission, unless the queue is destroyed first. */
  sw_status*(SW_CALL* queue_times)(sw_driver_queue* queue, uint64_t value, uint32_t command_count,
                                   sw_command_time* out_times);

  /* Adds a device that works in an application's context. `*out_index` is the next free index, and
   * answers queries for good. Calls come one at a time, and device_create follows each. */
  sw_status*(SW_CALL* device_adopt)(void* self, const struct sw_adoption* adoption,
                                    uint32_t* out_index);
  /* Lets go of an adopted context, once all else of the device is gone. Required with adoption. */
  void(SW_CALL* device_destroy)(sw_driver_device* device);
  /* A handle of the interface beneath: of the queue or the memory if one is given, and otherwise of
   * the device. Fail with SW_NOT_FOUND, naming the kinds that there are. Memory answers "offset"
   * and one kind for the whole native buffer, by which the core orders memory that overlaps. */
  sw_status*(SW_CALL* native_handle)(sw_driver_device* device, sw_driver_queue* queue,
                                     sw_driver_memory* memory, const char* kind,
                                     uint64_t* out_value);
  /* Device memory that is the first `size` bytes of an application's buffer, freed by memory_free.
   * Fail with SW_INVALID_ARGUMENT if that belongs to another context. Needs native_handle. */
  sw_status*(SW_CALL* memory_import_native)(sw_driver_device* device,
                                            const struct sw_native_handle* handles,
                                            uint32_t handle_count, uint64_t size, uint32_t access,
                                            sw_driver_memory** out_memory);
  /* Fills in as much of `info` as its struct_size covers. `kind` is "opaque_fd", or
   * "identity", whose handle is a number that tells live blocks apart, with nothing to close.
   * Refuse other kinds with SW_UNSUPPORTED. A batch uses the memory after this call and before the
   * other interface first does, so a driver can hand it over at the end of each batch. */
  sw_status*(SW_CALL* memory_export)(sw_driver_device* device, sw_driver_memory* memory,
                                     const char* kind, sw_exported_memory* info);

  /* Prepares dispatches for SW_COMMAND_REPLAY. Without this entry, or if it fails with
   * SW_UNSUPPORTED or SW_OUT_OF_MEMORY, the core submits the dispatches one by one. */
  sw_status*(SW_CALL* recording_create)(sw_driver_device* device, const sw_recording_source* source,
                                        sw_driver_recording** out_recording);
  /* Required with recording_create. */
  void(SW_CALL* recording_destroy)(sw_driver_device* device, sw_driver_recording* recording);

  /* The DLDeviceType of the other libraries' tensors that the driver takes, or 0. When such a
   * tensor arrives, the core finds the driver by this field, and initializes no other. */
  int64_t foreign_dlpack_type;

  /* The next four come together, for a type whose tensors hold addresses that are unique in the
   * process, as kDLCUDA's do. */

  /* Device memory that is another library's, at any alignment, freed by memory_free. Fail with
   * SW_INVALID_ARGUMENT if the device cannot reach it. */
  sw_status*(SW_CALL* memory_import_address)(sw_driver_device* device, uint64_t address,
                                             uint64_t size, sw_driver_memory** out_memory);
  /* The address of device memory, for another library. That may still have work on the key
   * dlpack_stream's stream when memory_free is called. */
  sw_status*(SW_CALL* memory_address)(sw_driver_device* device, sw_driver_memory* memory,
                                      uint64_t* out_address);
  /* Makes another library's stream wait, without the host, for all that the device's queues and its
   * dlpack_stream have been given so far. */
  sw_status*(SW_CALL* device_order_stream)(sw_driver_device* device, int64_t stream);
  /* Waits for all streams of the device, other libraries' too. It may come before device_create,
   * and starts nothing. Fail with SW_DEVICE_LOST only if their work is over all the same. */
  sw_status*(SW_CALL* device_wait_streams)(void* self, uint32_t index);

  /* Device memory that is the whole block which another driver's memory_export gave as `kind`, on a
   * device with the same "uuid". It takes the handle even if it fails. With the four entries above,
   * this makes that driver's arrays tensors of this one's type. */
  sw_status*(SW_CALL* memory_import_exported)(sw_driver_device* device, const char* kind,
                                              const sw_exported_memory* block,
                                              sw_driver_memory** out_memory);

  /* Offers a whole op, such as a matrix product, for a library of the driver's own. To take it,
   * fill in `answer`, which comes zeroed but for its struct_size. To decline, leave it so, or fail
   * with SW_UNSUPPORTED or SW_OUT_OF_MEMORY. Any other failure fails the user's call. */
  sw_status*(SW_CALL* offload_create)(sw_driver_device* device,
                                      const struct sw_offload_request* request,
                                      struct sw_offload_answer* answer);
} sw_driver_table;

/* The one export of a plugin. It only returns the table: start up in `initialize`. */
SW_EXPORT const sw_driver_table* SW_CALL sw_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_PLUGIN_H_ */
