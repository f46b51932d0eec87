/* Statuses, handles, dtypes and settings. These rules hold for the whole interface:
 *
 * Errors     A call returns NULL on success, or a status that the caller passes to
 *            sw_status_release. A call that fails sets its output handles to NULL and changes
 *            nothing else.
 * Ownership  A handle written to an `out_` parameter is a new reference: pass it to sw_release.
 *            Handles passed in are borrowed. Work in flight keeps what it needs alive.
 * Threads    Any handle may be used from any thread. Only changing a list that another thread
 *            uses needs a lock of the caller's.
 * Structs    Zero one, then set `struct_size` to its sizeof. Fields are only ever appended, and
 *            zero means absent. A struct without `struct_size` never grows.
 * Callbacks  must not throw or longjmp. They borrow their arguments, and hand over their status.
 * Strings    are UTF-8 and end with a zero byte. The text of a message may change.
 * Growth     Later versions may add codes, kinds, dtypes, flags, levels, properties, and parameters
 *            and results at the end of an op's: expect some that you do not know. A flag or field
 *            that this version does not know is refused. */
#ifndef STRIDEWISE_BASE_H_
#define STRIDEWISE_BASE_H_

#include <stdint.h>

#ifdef _WIN32
#define SW_CALL __cdecl
#define SW_EXPORT __declspec(dllexport)
#ifdef SW_BUILDING_CORE
#define SW_API SW_EXPORT
#else
#define SW_API __declspec(dllimport)
#endif
#else
#define SW_CALL
#define SW_EXPORT __attribute__((visibility("default")))
#define SW_API SW_EXPORT
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define SW_VERSION_MAJOR 0
#define SW_VERSION_MINOR 1
#define SW_VERSION_PATCH 0

/* The loaded library's version, as "major.minor.patch". */
SW_API const char* SW_CALL sw_version(void);

/* ---- Statuses ---- */

typedef struct sw_status sw_status;

typedef int32_t sw_code;
#define SW_OK 0
#define SW_INVALID_ARGUMENT 1 /* a value, shape or combination that makes no sense */
#define SW_WRONG_TYPE 2       /* a handle, slot or dtype of the wrong kind */
#define SW_OUT_OF_RANGE 3     /* an index, axis or byte range outside its object */
#define SW_OVERFLOW 4         /* a number that does not fit its type */
#define SW_NOT_FOUND 5        /* no driver, device, op or property of that name */
#define SW_UNSUPPORTED 6      /* a valid request that this device or version cannot serve */
#define SW_UNAVAILABLE 7      /* a driver that cannot load or start, or has no device */
#define SW_OUT_OF_MEMORY 8
#define SW_READ_ONLY 9
#define SW_INVALID_STATE 10 /* not now: for example, reading a value while tracing */
#define SW_TIMEOUT 11
#define SW_DEVICE_LOST 12
#define SW_INTERNAL 13          /* a fault in Stridewise or in a driver */
#define SW_IO_ERROR 14          /* the system refused a file; the call sets errno to the cause */
#define SW_INTERRUPTED 15       /* see sw_set_interrupt_check */
#define SW_VALIDATION_FAILED 16 /* a bug that the "validate" setting has brought to light */
#define SW_LINALG_ERROR 17      /* a matrix that is singular, or otherwise cannot be factored */

/* Makes a status for a callback to return. Copies `message`. NULL only for SW_OK. */
SW_API sw_status* SW_CALL sw_status_create(sw_code code, const char* message);
/* SW_OK for NULL. */
SW_API sw_code SW_CALL sw_status_code(const sw_status* status);
/* Valid until the status is released. Empty for NULL. */
SW_API const char* SW_CALL sw_status_message(const sw_status* status);
SW_API void SW_CALL sw_status_release(sw_status* status);

/* ---- Handles ---- */

typedef struct sw_list sw_list;
typedef struct sw_device sw_device;
typedef struct sw_queue sw_queue;
typedef struct sw_semaphore sw_semaphore;
typedef struct sw_buffer sw_buffer;
typedef struct sw_view sw_view;
typedef struct sw_function sw_function;

/* What a handle refers to, or what a list slot holds. */
typedef int32_t sw_kind;
#define SW_KIND_NULL 0
#define SW_KIND_BOOL 1
#define SW_KIND_INT64 2
#define SW_KIND_UINT64 3
#define SW_KIND_FLOAT64 4
#define SW_KIND_COMPLEX 5
#define SW_KIND_STRING 6
#define SW_KIND_DTYPE 7
#define SW_KIND_LIST 32 /* this kind and those above it are handles */
#define SW_KIND_DEVICE 33
#define SW_KIND_QUEUE 34
#define SW_KIND_SEMAPHORE 35
#define SW_KIND_BUFFER 36
#define SW_KIND_VIEW 37
#define SW_KIND_FUNCTION 38

/* These three take a handle of any kind, or NULL. */
SW_API void SW_CALL sw_retain(void* handle);
SW_API void SW_CALL sw_release(void* handle);
SW_API sw_kind SW_CALL sw_kind_of(const void* handle);

/* Called exactly once, on a thread that is inside a Stridewise call, with no lock held. */
typedef void(SW_CALL* sw_deleter)(void* user_data);

/* ---- Dtypes ---- */

/* DLPack's type code in the upper half and the width in bits in the lower. */
typedef uint32_t sw_dtype;
#define SW_DTYPE(code, bits) (((code) << 16) | (bits))
#define SW_DTYPE_CODE(dtype) ((dtype) >> 16)
#define SW_DTYPE_BITS(dtype) ((dtype) & 0xFFFF)

#define SW_INT8 SW_DTYPE(0, 8)
#define SW_INT16 SW_DTYPE(0, 16)
#define SW_INT32 SW_DTYPE(0, 32)
#define SW_INT64 SW_DTYPE(0, 64)
#define SW_UINT8 SW_DTYPE(1, 8)
#define SW_UINT16 SW_DTYPE(1, 16)
#define SW_UINT32 SW_DTYPE(1, 32)
#define SW_UINT64 SW_DTYPE(1, 64)
#define SW_FLOAT16 SW_DTYPE(2, 16)
#define SW_FLOAT32 SW_DTYPE(2, 32)
#define SW_FLOAT64 SW_DTYPE(2, 64)
#define SW_BFLOAT16 SW_DTYPE(4, 16)
#define SW_COMPLEX64 SW_DTYPE(5, 64)
#define SW_COMPLEX128 SW_DTYPE(5, 128)
#define SW_BOOL SW_DTYPE(6, 8)
/* For storage: these are moved and converted, but take part in no arithmetic. */
#define SW_FLOAT8_E3M4 SW_DTYPE(7, 8)
#define SW_FLOAT8_E4M3 SW_DTYPE(8, 8)
#define SW_FLOAT8_E4M3B11FNUZ SW_DTYPE(9, 8)
#define SW_FLOAT8_E4M3FN SW_DTYPE(10, 8)
#define SW_FLOAT8_E4M3FNUZ SW_DTYPE(11, 8)
#define SW_FLOAT8_E5M2 SW_DTYPE(12, 8)
#define SW_FLOAT8_E5M2FNUZ SW_DTYPE(13, 8)
#define SW_FLOAT8_E8M0FNU SW_DTYPE(14, 8)

/* Names are NumPy's: "bool", "int32", "float64". The name is valid for good. */
SW_API sw_status* SW_CALL sw_dtype_name(sw_dtype dtype, const char** out_name);
SW_API sw_status* SW_CALL sw_dtype_parse(const char* name, sw_dtype* out_dtype);

/* ---- Settings ---- */

/* Overrides a setting's environment variable; a NULL value returns to it. Empty means unset.
 *
 *   "device"          STRIDEWISE_DEVICE          the default device; "local-task" if unset
 *   "plugin_path"     STRIDEWISE_PLUGIN_PATH     absolute folders with drivers, as in PATH
 *   "library_path"    STRIDEWISE_LIBRARY_PATH    absolute folders with their vendors' libraries
 *   "offload"         STRIDEWISE_OFFLOAD         drivers take whole ops: "on", "off" or "always"
 *   "jit"             STRIDEWISE_JIT             the CPU gets machine code: "on", "off" or "always"
 *   "cache_dir"       STRIDEWISE_CACHE_DIR       the folder for compiled kernels, or "off"
 *   "num_threads"     STRIDEWISE_NUM_THREADS     threads of local-task; fixed once that has loaded
 *   "validate"        STRIDEWISE_VALIDATE        "1" looks for bugs; fixed once a handle exists
 *   "validate_leaks"  STRIDEWISE_VALIDATE_LEAKS  "0" keeps validation from listing leaks at exit
 *   "dump"            STRIDEWISE_DUMP            "1" logs each stage of the compiler
 *   "trace"           STRIDEWISE_TRACE           a file for a timeline, for Perfetto, or "off"
 *
 * Where a setting can be off, "0", "false", "off" and "no" mean the same in any case, as do "1",
 * "true", "on" and "yes" where it can be on. A value that a setting cannot have gives
 * SW_INVALID_ARGUMENT, and a change to one that is fixed gives SW_INVALID_STATE. */
SW_API sw_status* SW_CALL sw_configure(const char* name, const char* value);
/* The value from sw_configure or else from the variable, valid for good; NULL if there is none. */
SW_API sw_status* SW_CALL sw_setting_get(const char* name, const char** out_value);

typedef int32_t sw_log_level;
#define SW_LOG_ERROR 1   /* what validation has found where no call can return it */
#define SW_LOG_WARNING 2 /* something that was asked for, such as a timeline, is incomplete */
#define SW_LOG_INFO 3    /* what the setting "dump" asks for */

/* May be called from any thread, one call at a time. It must not call Stridewise. */
typedef void(SW_CALL* sw_log_callback)(void* user_data, sw_log_level level, const char* message);
/* Without a callback, messages go to stderr. There are none unless a setting asks for them. The old
 * callback is no longer running when this returns. */
SW_API void SW_CALL sw_set_log_callback(sw_log_callback callback, void* user_data);

/* Called every 50 to 250 ms during a long call, with no lock held. It may call Stridewise. */
typedef int32_t(SW_CALL* sw_interrupt_check)(void* user_data);
/* If the check returns other than 0, the call fails with SW_INTERRUPTED: work that it waited for
 * goes on, and its own work on the CPU stops. There is one check for the process; NULL removes it,
 * and the Python package sets its own. The old check may still be running when this returns. */
SW_API void SW_CALL sw_set_interrupt_check(sw_interrupt_check check, void* user_data);

#define SW_WAIT_FOREVER UINT64_MAX /* as a timeout in nanoseconds */

/* What a mapping or a dispatch does with memory. */
#define SW_ACCESS_READ 1U
#define SW_ACCESS_WRITE 2U

#define SW_FLAG_READ_ONLY 1U /* of a buffer or a view */

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_BASE_H_ */
