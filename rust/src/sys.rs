//! The C interface, for what the rest of the crate does not wrap. Its headers are the reference.
//!
//! Written by python/scripts/update_ops.py from those headers.
#![allow(missing_docs, non_camel_case_types)]

use std::ffi::{c_char, c_void};
use std::marker::{PhantomData, PhantomPinned};

#[repr(C)]
struct Opaque([u8; 0], PhantomData<(*mut u8, PhantomPinned)>);

pub const SW_VERSION_MAJOR: i32 = 0;
pub const SW_VERSION_MINOR: i32 = 1;
pub const SW_VERSION_PATCH: i32 = 0;
pub const SW_OK: i32 = 0;
pub const SW_INVALID_ARGUMENT: i32 = 1;
pub const SW_WRONG_TYPE: i32 = 2;
pub const SW_OUT_OF_RANGE: i32 = 3;
pub const SW_OVERFLOW: i32 = 4;
pub const SW_NOT_FOUND: i32 = 5;
pub const SW_UNSUPPORTED: i32 = 6;
pub const SW_UNAVAILABLE: i32 = 7;
pub const SW_OUT_OF_MEMORY: i32 = 8;
pub const SW_READ_ONLY: i32 = 9;
pub const SW_INVALID_STATE: i32 = 10;
pub const SW_TIMEOUT: i32 = 11;
pub const SW_DEVICE_LOST: i32 = 12;
pub const SW_INTERNAL: i32 = 13;
pub const SW_IO_ERROR: i32 = 14;
pub const SW_INTERRUPTED: i32 = 15;
pub const SW_VALIDATION_FAILED: i32 = 16;
pub const SW_LINALG_ERROR: i32 = 17;
pub const SW_KIND_NULL: sw_kind = 0;
pub const SW_KIND_BOOL: sw_kind = 1;
pub const SW_KIND_INT64: sw_kind = 2;
pub const SW_KIND_UINT64: sw_kind = 3;
pub const SW_KIND_FLOAT64: sw_kind = 4;
pub const SW_KIND_COMPLEX: sw_kind = 5;
pub const SW_KIND_STRING: sw_kind = 6;
pub const SW_KIND_DTYPE: sw_kind = 7;
pub const SW_KIND_LIST: sw_kind = 32;
pub const SW_KIND_DEVICE: sw_kind = 33;
pub const SW_KIND_QUEUE: sw_kind = 34;
pub const SW_KIND_SEMAPHORE: sw_kind = 35;
pub const SW_KIND_BUFFER: sw_kind = 36;
pub const SW_KIND_VIEW: sw_kind = 37;
pub const SW_KIND_FUNCTION: sw_kind = 38;
pub const SW_INT8: sw_dtype = 0x8;
pub const SW_INT16: sw_dtype = 0x10;
pub const SW_INT32: sw_dtype = 0x20;
pub const SW_INT64: sw_dtype = 0x40;
pub const SW_UINT8: sw_dtype = 0x10008;
pub const SW_UINT16: sw_dtype = 0x10010;
pub const SW_UINT32: sw_dtype = 0x10020;
pub const SW_UINT64: sw_dtype = 0x10040;
pub const SW_FLOAT16: sw_dtype = 0x20010;
pub const SW_FLOAT32: sw_dtype = 0x20020;
pub const SW_FLOAT64: sw_dtype = 0x20040;
pub const SW_BFLOAT16: sw_dtype = 0x40010;
pub const SW_COMPLEX64: sw_dtype = 0x50040;
pub const SW_COMPLEX128: sw_dtype = 0x50080;
pub const SW_BOOL: sw_dtype = 0x60008;
pub const SW_FLOAT8_E3M4: sw_dtype = 0x70008;
pub const SW_FLOAT8_E4M3: sw_dtype = 0x80008;
pub const SW_FLOAT8_E4M3B11FNUZ: sw_dtype = 0x90008;
pub const SW_FLOAT8_E4M3FN: sw_dtype = 0xa0008;
pub const SW_FLOAT8_E4M3FNUZ: sw_dtype = 0xb0008;
pub const SW_FLOAT8_E5M2: sw_dtype = 0xc0008;
pub const SW_FLOAT8_E5M2FNUZ: sw_dtype = 0xd0008;
pub const SW_FLOAT8_E8M0FNU: sw_dtype = 0xe0008;
pub const SW_LOG_ERROR: i32 = 1;
pub const SW_LOG_WARNING: i32 = 2;
pub const SW_LOG_INFO: i32 = 3;
pub const SW_WAIT_FOREVER: u64 = u64::MAX;
pub const SW_ACCESS_READ: u32 = 1;
pub const SW_ACCESS_WRITE: u32 = 2;
pub const SW_FLAG_READ_ONLY: u32 = 1;
pub const SW_DLPACK_COPY_ALWAYS: u32 = 1;
pub const SW_DLPACK_COPY_NEVER: u32 = 2;
pub const SW_DLPACK_NEGATIVE_STRIDES: u32 = 4;
pub const SW_DLPACK_ORDERED: u32 = 8;
pub const SW_DLPACK_NO_STREAM: i64 = -1;
pub const SW_LOAD_NO_MMAP: u32 = 1;
pub const SW_SAVE_COMPRESSED: u32 = 2;
pub const SW_LOAD_MMAP: u32 = 4;
pub const SW_LOAD_EXACT_LIMIT: u32 = 8;
pub const SW_DEFAULT_MAX_EXPANDED_BYTES: u64 = 2147483648;
pub const SW_PARAMETER_ARRAY: i32 = 1;
pub const SW_PARAMETER_OPERAND: i32 = 2;
pub const SW_PARAMETER_BOOL: i32 = 3;
pub const SW_PARAMETER_INTEGERS: i32 = 4;
pub const SW_PARAMETER_DTYPE: i32 = 5;
pub const SW_PARAMETER_DEVICE: i32 = 6;
pub const SW_PARAMETER_INTEGER: i32 = 7;
pub const SW_PARAMETER_NUMBER: i32 = 8;
pub const SW_PARAMETER_STRING: i32 = 9;
pub const SW_PARAMETER_ARRAYS: i32 = 10;
pub const SW_PARAMETER_INDICES: i32 = 11;
pub const SW_PARAMETER_INTEGER_LISTS: i32 = 12;
pub const SW_PARAMETER_ANY: i32 = 13;
pub const SW_PARAMETER_FLAG_VARIADIC: u64 = 1;
pub const SW_PARAMETER_FLAG_KEYWORD_ONLY: u64 = 2;
pub const SW_FUNCTION_FLAG_NO_DESTINATIONS: u64 = 1;
pub const SW_APPEND: i64 = i64::MAX;
pub const SW_MAX_RANK: i32 = 32;
pub const SW_VIEW_FLAG_FLOAT: u32 = 2;
pub const SW_VIEW_FLAG_SIZE: u32 = 4;
pub const SW_UNKNOWN_EXTENT: i64 = -1;

pub type sw_code = i32;
pub type sw_kind = i32;
pub type sw_deleter = Option<unsafe extern "C" fn(*mut c_void)>;
pub type sw_dtype = u32;
pub type sw_log_level = i32;
pub type sw_log_callback = Option<unsafe extern "C" fn(*mut c_void, sw_log_level, *const c_char)>;
pub type sw_interrupt_check = Option<unsafe extern "C" fn(*mut c_void) -> i32>;
pub type sw_parameter_type = i32;
pub type sw_function_body = Option<unsafe extern "C" fn(*mut c_void, *const sw_list, *mut sw_list) -> *mut sw_status>;
pub type sw_host_kernel = Option<unsafe extern "C" fn(*const *mut c_void, i64, i64)>;

#[repr(C)]
pub struct sw_status(Opaque);

#[repr(C)]
pub struct sw_list(Opaque);

#[repr(C)]
pub struct sw_device(Opaque);

#[repr(C)]
pub struct sw_queue(Opaque);

#[repr(C)]
pub struct sw_semaphore(Opaque);

#[repr(C)]
pub struct sw_buffer(Opaque);

#[repr(C)]
pub struct sw_view(Opaque);

#[repr(C)]
pub struct sw_function(Opaque);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sw_buffer_info {
    pub struct_size: u32,
    pub flags: u32,
    pub size: u64,
    pub device: *mut sw_device,
}

#[repr(C)]
pub struct sw_driver_table(Opaque);

#[repr(C)]
pub struct DLManagedTensor(Opaque);

#[repr(C)]
pub struct DLManagedTensorVersioned(Opaque);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sw_dlpack_device {
    pub device_type: i32,
    pub device_id: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sw_file_stream {
    pub struct_size: u32,
    pub name: *const c_char,
    pub user_data: *mut c_void,
    pub size: u64,
    pub read: Option<unsafe extern "C" fn(*mut c_void, u64, *mut c_void, u64) -> *mut sw_status>,
    pub write: Option<unsafe extern "C" fn(*mut c_void, *const c_void, u64) -> *mut sw_status>,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sw_function_info {
    pub struct_size: u32,
    pub parameter_count: i32,
    pub name: *const c_char,
    pub summary: *const c_char,
    pub result_count: i32,
    pub result_kind: sw_kind,
    pub result_names: *const *const c_char,
    pub flags: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sw_parameter_info {
    pub struct_size: u32,
    pub r#type: sw_parameter_type,
    pub name: *const c_char,
    pub default_value: *const c_char,
    pub flags: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sw_native_handle {
    pub kind: *const c_char,
    pub value: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sw_adoption {
    pub struct_size: u32,
    pub handle_count: u32,
    pub handles: *const sw_native_handle,
    pub lock: Option<unsafe extern "C" fn(*mut c_void)>,
    pub unlock: Option<unsafe extern "C" fn(*mut c_void)>,
    pub user_data: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sw_spirv_module {
    pub data: *const c_void,
    pub size: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sw_native_kernel_source {
    pub struct_size: u32,
    pub entry: *const c_char,
    pub modules: *const sw_spirv_module,
    pub module_count: i64,
    pub constants: *const sw_list,
    pub opencl_c: *const c_char,
    pub function: sw_host_kernel,
    pub library: *const c_char,
    pub signature: *const c_char,
    pub ptx: *const c_char,
    pub cubin: *const c_void,
    pub cubin_size: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sw_view_info {
    pub struct_size: u32,
    pub flags: u32,
    pub dtype: sw_dtype,
    pub rank: i32,
    pub shape: *const i64,
    pub strides: *const i64,
    pub byte_offset: u64,
    pub buffer: *mut sw_buffer,
    pub device: *mut sw_device,
}

#[link(name = "stridewise")]
unsafe extern "C" {
    pub fn sw_version() -> *const c_char;
    pub fn sw_status_create(code: sw_code, message: *const c_char) -> *mut sw_status;
    pub fn sw_status_code(status: *const sw_status) -> sw_code;
    pub fn sw_status_message(status: *const sw_status) -> *const c_char;
    pub fn sw_status_release(status: *mut sw_status);
    pub fn sw_retain(handle: *mut c_void);
    pub fn sw_release(handle: *mut c_void);
    pub fn sw_kind_of(handle: *const c_void) -> sw_kind;
    pub fn sw_dtype_name(dtype: sw_dtype, out_name: *mut *const c_char) -> *mut sw_status;
    pub fn sw_dtype_parse(name: *const c_char, out_dtype: *mut sw_dtype) -> *mut sw_status;
    pub fn sw_configure(name: *const c_char, value: *const c_char) -> *mut sw_status;
    pub fn sw_setting_get(name: *const c_char, out_value: *mut *const c_char) -> *mut sw_status;
    pub fn sw_set_log_callback(callback: sw_log_callback, user_data: *mut c_void);
    pub fn sw_set_interrupt_check(check: sw_interrupt_check, user_data: *mut c_void);
    pub fn sw_buffer_allocate(
        device: *mut sw_device,
        size: u64,
        out_buffer: *mut *mut sw_buffer) -> *mut sw_status;
    pub fn sw_buffer_wrap(
        device: *mut sw_device,
        data: *mut c_void,
        size: u64,
        flags: u32,
        deleter: sw_deleter,
        user_data: *mut c_void,
        out_buffer: *mut *mut sw_buffer) -> *mut sw_status;
    pub fn sw_buffer_describe(
        buffer: *const sw_buffer,
        info: *mut sw_buffer_info) -> *mut sw_status;
    pub fn sw_buffer_map(
        buffer: *mut sw_buffer,
        offset: u64,
        length: u64,
        access: u32,
        out_data: *mut *mut c_void) -> *mut sw_status;
    pub fn sw_buffer_unmap(buffer: *mut sw_buffer, data: *mut c_void) -> *mut sw_status;
    pub fn sw_buffer_read(
        buffer: *mut sw_buffer,
        offset: u64,
        data: *mut c_void,
        length: u64) -> *mut sw_status;
    pub fn sw_buffer_write(
        buffer: *mut sw_buffer,
        offset: u64,
        data: *const c_void,
        length: u64) -> *mut sw_status;
    pub fn sw_buffer_copy(
        queue: *mut sw_queue,
        source: *mut sw_buffer,
        source_offset: u64,
        target: *mut sw_buffer,
        target_offset: u64,
        length: u64) -> *mut sw_status;
    pub fn sw_buffer_fill(
        queue: *mut sw_queue,
        buffer: *mut sw_buffer,
        offset: u64,
        length: u64,
        pattern: *const c_void,
        pattern_size: u32) -> *mut sw_status;
    pub fn sw_while_loop(
        queue: *mut sw_queue,
        keep_going: sw_function_body,
        body: sw_function_body,
        user_data: *mut c_void,
        state: *const sw_list,
        results: *mut sw_list) -> *mut sw_status;
    pub fn sw_fori_loop(
        queue: *mut sw_queue,
        bounds: *const sw_list,
        body: sw_function_body,
        user_data: *mut c_void,
        state: *const sw_list,
        results: *mut sw_list) -> *mut sw_status;
    pub fn sw_cond(
        queue: *mut sw_queue,
        if_true: sw_function_body,
        if_false: sw_function_body,
        user_data: *mut c_void,
        arguments: *const sw_list,
        results: *mut sw_list) -> *mut sw_status;
    pub fn sw_driver_register(table: *const sw_driver_table) -> *mut sw_status;
    pub fn sw_driver_names(out_names: *mut *mut sw_list) -> *mut sw_status;
    pub fn sw_driver_devices(
        driver: *const c_char,
        out_devices: *mut *mut sw_list) -> *mut sw_status;
    pub fn sw_device_get(name: *const c_char, out_device: *mut *mut sw_device) -> *mut sw_status;
    pub fn sw_device_name(device: *const sw_device, out_name: *mut *const c_char) -> *mut sw_status;
    pub fn sw_device_properties(
        device: *mut sw_device,
        out_properties: *mut *mut sw_list) -> *mut sw_status;
    pub fn sw_device_query(
        device: *mut sw_device,
        name: *const c_char,
        out_value: *mut i64) -> *mut sw_status;
    pub fn sw_device_synchronize(device: *mut sw_device, timeout_ns: u64) -> *mut sw_status;
    pub fn sw_device_trim(device: *mut sw_device) -> *mut sw_status;
    pub fn sw_device_set_memory_budget(device: *mut sw_device, bytes: u64) -> *mut sw_status;
    pub fn sw_dlpack_import(
        tensor: *mut DLManagedTensorVersioned,
        device: *mut sw_device,
        flags: u32,
        out_view: *mut *mut sw_view) -> *mut sw_status;
    pub fn sw_dlpack_import_legacy(
        tensor: *mut DLManagedTensor,
        device: *mut sw_device,
        flags: u32,
        out_view: *mut *mut sw_view) -> *mut sw_status;
    pub fn sw_dlpack_stream(
        dl_device: *const sw_dlpack_device,
        device: *mut sw_device,
        out_stream: *mut i64) -> *mut sw_status;
    pub fn sw_dlpack_locate(
        view: *const sw_view,
        out_device: *mut sw_dlpack_device) -> *mut sw_status;
    pub fn sw_dlpack_export(
        view: *mut sw_view,
        dl_device: *const sw_dlpack_device,
        flags: u32,
        out_tensor: *mut *mut DLManagedTensorVersioned) -> *mut sw_status;
    pub fn sw_dlpack_export_legacy(
        view: *mut sw_view,
        dl_device: *const sw_dlpack_device,
        flags: u32,
        out_tensor: *mut *mut DLManagedTensor) -> *mut sw_status;
    pub fn sw_dlpack_export_to_stream(
        view: *mut sw_view,
        dl_device: *const sw_dlpack_device,
        flags: u32,
        stream: i64,
        out_tensor: *mut *mut DLManagedTensorVersioned) -> *mut sw_status;
    pub fn sw_dlpack_export_legacy_to_stream(
        view: *mut sw_view,
        dl_device: *const sw_dlpack_device,
        flags: u32,
        stream: i64,
        out_tensor: *mut *mut DLManagedTensor) -> *mut sw_status;
    pub fn sw_file_load(
        path: *const c_char,
        device: *mut sw_device,
        flags: u32,
        max_expanded_bytes: u64,
        out_arrays: *mut *mut sw_list) -> *mut sw_status;
    pub fn sw_file_load_metadata(
        path: *const c_char,
        out_metadata: *mut *mut sw_list) -> *mut sw_status;
    pub fn sw_file_save(
        path: *const c_char,
        arrays: *const sw_list,
        metadata: *const sw_list,
        flags: u32) -> *mut sw_status;
    pub fn sw_file_load_stream(
        stream: *const sw_file_stream,
        device: *mut sw_device,
        flags: u32,
        max_expanded_bytes: u64,
        out_arrays: *mut *mut sw_list) -> *mut sw_status;
    pub fn sw_file_load_metadata_stream(
        stream: *const sw_file_stream,
        out_metadata: *mut *mut sw_list) -> *mut sw_status;
    pub fn sw_file_save_stream(
        stream: *const sw_file_stream,
        arrays: *const sw_list,
        metadata: *const sw_list,
        flags: u32) -> *mut sw_status;
    pub fn sw_op_names(out_names: *mut *mut sw_list) -> *mut sw_status;
    pub fn sw_op_find(name: *const c_char, out_function: *mut *mut sw_function) -> *mut sw_status;
    pub fn sw_op_call(
        name: *const c_char,
        queue: *mut sw_queue,
        arguments: *const sw_list,
        destinations: *const sw_list,
        results: *mut sw_list) -> *mut sw_status;
    pub fn sw_op_apply(
        op: *mut sw_function,
        queue: *mut sw_queue,
        count: i32,
        arguments: *const *mut sw_view,
        destination: *mut sw_view,
        out_result: *mut *mut sw_view) -> *mut sw_status;
    pub fn sw_function_describe(
        function: *const sw_function,
        info: *mut sw_function_info) -> *mut sw_status;
    pub fn sw_function_parameter(
        function: *const sw_function,
        index: i32,
        info: *mut sw_parameter_info) -> *mut sw_status;
    pub fn sw_function_call(
        function: *mut sw_function,
        queue: *mut sw_queue,
        arguments: *const sw_list,
        destinations: *const sw_list,
        results: *mut sw_list) -> *mut sw_status;
    pub fn sw_function_explain(
        function: *mut sw_function,
        arguments: *const sw_list,
        out_kernels: *mut *mut sw_list) -> *mut sw_status;
    pub fn sw_function_fuse(
        name: *const c_char,
        body: sw_function_body,
        user_data: *mut c_void,
        deleter: sw_deleter,
        out_function: *mut *mut sw_function) -> *mut sw_status;
    pub fn sw_device_adopt(
        driver: *const c_char,
        adoption: *const sw_adoption,
        out_device: *mut *mut sw_device) -> *mut sw_status;
    pub fn sw_device_close(device: *mut sw_device) -> *mut sw_status;
    pub fn sw_device_native_handle(
        device: *mut sw_device,
        kind: *const c_char,
        out_value: *mut u64) -> *mut sw_status;
    pub fn sw_queue_native_handle(
        queue: *mut sw_queue,
        kind: *const c_char,
        out_value: *mut u64) -> *mut sw_status;
    pub fn sw_buffer_native_handle(
        buffer: *mut sw_buffer,
        kind: *const c_char,
        out_value: *mut u64) -> *mut sw_status;
    pub fn sw_buffer_wrap_native(
        device: *mut sw_device,
        handles: *const sw_native_handle,
        handle_count: u32,
        size: u64,
        flags: u32,
        deleter: sw_deleter,
        user_data: *mut c_void,
        out_buffer: *mut *mut sw_buffer) -> *mut sw_status;
    pub fn sw_queue_wait_native(
        queue: *mut sw_queue,
        semaphore: *const sw_native_handle,
        value: u64) -> *mut sw_status;
    pub fn sw_queue_signal_native(
        queue: *mut sw_queue,
        semaphore: *const sw_native_handle,
        value: u64) -> *mut sw_status;
    pub fn sw_kernel_create(
        source: *const c_char,
        entry: *const c_char,
        out_kernel: *mut *mut sw_function) -> *mut sw_status;
    pub fn sw_kernel_dispatch(
        kernel: *mut sw_function,
        queue: *mut sw_queue,
        arguments: *const sw_list,
        rank: i32,
        grid: *const i64,
        workgroup: *const i64) -> *mut sw_status;
    pub fn sw_list_create(out_list: *mut *mut sw_list) -> *mut sw_status;
    pub fn sw_list_size(list: *const sw_list, out_size: *mut i64) -> *mut sw_status;
    pub fn sw_list_resize(list: *mut sw_list, size: i64) -> *mut sw_status;
    pub fn sw_list_kind(list: *const sw_list, index: i64, out_kind: *mut sw_kind) -> *mut sw_status;
    pub fn sw_list_find(
        list: *const sw_list,
        name: *const c_char,
        out_index: *mut i64) -> *mut sw_status;
    pub fn sw_list_set_bool(list: *mut sw_list, index: i64, value: i32) -> *mut sw_status;
    pub fn sw_list_set_int64(list: *mut sw_list, index: i64, value: i64) -> *mut sw_status;
    pub fn sw_list_set_uint64(list: *mut sw_list, index: i64, value: u64) -> *mut sw_status;
    pub fn sw_list_set_float64(list: *mut sw_list, index: i64, value: f64) -> *mut sw_status;
    pub fn sw_list_set_complex(
        list: *mut sw_list,
        index: i64,
        real: f64,
        imaginary: f64) -> *mut sw_status;
    pub fn sw_list_set_string(
        list: *mut sw_list,
        index: i64,
        value: *const c_char) -> *mut sw_status;
    pub fn sw_list_set_dtype(list: *mut sw_list, index: i64, value: sw_dtype) -> *mut sw_status;
    pub fn sw_list_set_object(
        list: *mut sw_list,
        index: i64,
        handle: *mut c_void) -> *mut sw_status;
    pub fn sw_list_get_bool(
        list: *const sw_list,
        index: i64,
        out_value: *mut i32) -> *mut sw_status;
    pub fn sw_list_get_int64(
        list: *const sw_list,
        index: i64,
        out_value: *mut i64) -> *mut sw_status;
    pub fn sw_list_get_uint64(
        list: *const sw_list,
        index: i64,
        out_value: *mut u64) -> *mut sw_status;
    pub fn sw_list_get_float64(
        list: *const sw_list,
        index: i64,
        out_value: *mut f64) -> *mut sw_status;
    pub fn sw_list_get_complex(
        list: *const sw_list,
        index: i64,
        out_real: *mut f64,
        out_imaginary: *mut f64) -> *mut sw_status;
    pub fn sw_list_get_string(
        list: *const sw_list,
        index: i64,
        out_value: *mut *const c_char) -> *mut sw_status;
    pub fn sw_list_get_dtype(
        list: *const sw_list,
        index: i64,
        out_value: *mut sw_dtype) -> *mut sw_status;
    pub fn sw_list_get_object(
        list: *const sw_list,
        index: i64,
        kind: sw_kind,
        out_handle: *mut c_void) -> *mut sw_status;
    pub fn sw_kernel_create_native(
        source: *const sw_native_kernel_source,
        out_kernel: *mut *mut sw_function) -> *mut sw_status;
    pub fn sw_program_export(
        name: *const c_char,
        body: sw_function_body,
        user_data: *mut c_void,
        device: *mut sw_device,
        parameters: *const sw_list,
        out_program: *mut *mut sw_function) -> *mut sw_status;
    pub fn sw_program_signature(
        program: *const sw_function,
        out_parameters: *mut *mut sw_list,
        out_results: *mut *mut sw_list) -> *mut sw_status;
    pub fn sw_program_structure(
        program: *const sw_function,
        out_structure: *mut *const c_char) -> *mut sw_status;
    pub fn sw_view_shape(view: *mut sw_view, out_shape: *mut *mut sw_list) -> *mut sw_status;
    pub fn sw_queue_create(device: *mut sw_device, out_queue: *mut *mut sw_queue) -> *mut sw_status;
    pub fn sw_queue_get_default(
        device: *mut sw_device,
        out_queue: *mut *mut sw_queue) -> *mut sw_status;
    pub fn sw_queue_synchronize(queue: *mut sw_queue, timeout_ns: u64) -> *mut sw_status;
    pub fn sw_queue_wait(
        queue: *mut sw_queue,
        semaphore: *mut sw_semaphore,
        value: u64) -> *mut sw_status;
    pub fn sw_queue_signal(
        queue: *mut sw_queue,
        semaphore: *mut sw_semaphore,
        value: u64) -> *mut sw_status;
    pub fn sw_semaphore_create(value: u64, out_semaphore: *mut *mut sw_semaphore) -> *mut sw_status;
    pub fn sw_semaphore_query(semaphore: *mut sw_semaphore, out_value: *mut u64) -> *mut sw_status;
    pub fn sw_semaphore_signal(semaphore: *mut sw_semaphore, value: u64) -> *mut sw_status;
    pub fn sw_semaphore_wait(
        semaphore: *mut sw_semaphore,
        value: u64,
        timeout_ns: u64) -> *mut sw_status;
    pub fn sw_view_create(
        buffer: *mut sw_buffer,
        dtype: sw_dtype,
        rank: i32,
        shape: *const i64,
        strides: *const i64,
        byte_offset: u64,
        flags: u32,
        out_view: *mut *mut sw_view) -> *mut sw_status;
    pub fn sw_view_allocate(
        device: *mut sw_device,
        dtype: sw_dtype,
        rank: i32,
        shape: *const i64,
        out_view: *mut *mut sw_view) -> *mut sw_status;
    pub fn sw_view_from_host(
        device: *mut sw_device,
        dtype: sw_dtype,
        rank: i32,
        shape: *const i64,
        data: *const c_void,
        size: u64,
        out_view: *mut *mut sw_view) -> *mut sw_status;
    pub fn sw_view_describe(view: *const sw_view, info: *mut sw_view_info) -> *mut sw_status;
    pub fn sw_view_read(view: *mut sw_view, data: *mut c_void, size: u64) -> *mut sw_status;
    pub fn sw_view_to_device(
        view: *mut sw_view,
        device: *mut sw_device,
        out_view: *mut *mut sw_view) -> *mut sw_status;
    pub fn sw_view_slice(
        view: *mut sw_view,
        axis: i32,
        start: i64,
        stop: i64,
        step: i64,
        out_view: *mut *mut sw_view) -> *mut sw_status;
    pub fn sw_view_transpose(
        view: *mut sw_view,
        rank: i32,
        axes: *const i64,
        out_view: *mut *mut sw_view) -> *mut sw_status;
    pub fn sw_view_reshape(
        view: *mut sw_view,
        rank: i32,
        shape: *const i64,
        out_view: *mut *mut sw_view) -> *mut sw_status;
    pub fn sw_view_broadcast(
        view: *mut sw_view,
        rank: i32,
        shape: *const i64,
        out_view: *mut *mut sw_view) -> *mut sw_status;
}
