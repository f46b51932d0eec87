//! Calls the C interface from Rust, with no crate in between.
//!
//!     rustc row_sums.rs -L SDK/lib -C link-arg=-Wl,-rpath,SDK/lib
//!     ./row_sums [DEVICE]

use std::ffi::{c_void, CStr, CString};
use std::mem::size_of_val;
use std::os::raw::c_char;
use std::process::ExitCode;
use std::ptr::null_mut;

/// Any handle, or a status.
type Raw = *mut c_void;

const SW_APPEND: i64 = i64::MAX;
const SW_FLOAT32: u32 = 2 << 16 | 32;
const SW_KIND_VIEW: i32 = 37;

#[link(name = "stridewise")]
extern "C" {
    fn sw_status_message(status: Raw) -> *const c_char;
    fn sw_status_release(status: Raw);
    fn sw_release(handle: Raw);
    fn sw_device_get(name: *const c_char, out: *mut Raw) -> Raw;
    fn sw_view_from_host(
        device: Raw,
        dtype: u32,
        rank: i32,
        shape: *const i64,
        data: *const c_void,
        size: u64,
        out: *mut Raw,
    ) -> Raw;
    fn sw_view_read(view: Raw, data: *mut c_void, size: u64) -> Raw;
    fn sw_list_create(out: *mut Raw) -> Raw;
    fn sw_list_set_int64(list: Raw, index: i64, value: i64) -> Raw;
    fn sw_list_set_object(list: Raw, index: i64, handle: Raw) -> Raw;
    fn sw_list_get_object(list: Raw, index: i64, kind: i32, out: *mut Raw) -> Raw;
    fn sw_op_call(name: *const c_char, queue: Raw, args: Raw, outs: Raw, results: Raw) -> Raw;
}

/// Every call returns a status, which is null on success.
unsafe fn check(status: Raw) -> Result<(), String> {
    if status.is_null() {
        return Ok(());
    }
    let message = CStr::from_ptr(sw_status_message(status));
    let message = message.to_string_lossy().into_owned();
    sw_status_release(status);
    Err(message)
}

struct Handle(Raw);

impl Handle {
    /// Takes the reference that a call writes to its last parameter.
    unsafe fn new(call: impl FnOnce(*mut Raw) -> Raw) -> Result<Handle, String> {
        let mut raw = null_mut();
        check(call(&mut raw))?;
        Ok(Handle(raw))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        unsafe { sw_release(self.0) }
    }
}

fn row_sums(device: &str, rows: &[[f32; 3]]) -> Result<Vec<f32>, String> {
    let name = CString::new(device).map_err(|error| error.to_string())?;
    let shape = [rows.len() as i64, 3];
    let (data, size) = (rows.as_ptr().cast(), size_of_val(rows) as u64);
    let mut sums = vec![0.0; rows.len()];
    unsafe {
        let device = Handle::new(|out| sw_device_get(name.as_ptr(), out))?;
        let x = Handle::new(|out| {
            sw_view_from_host(device.0, SW_FLOAT32, 2, shape.as_ptr(), data, size, out)
        })?;

        let arguments = Handle::new(|out| sw_list_create(out))?;
        let results = Handle::new(|out| sw_list_create(out))?;
        check(sw_list_set_object(arguments.0, SW_APPEND, x.0))?;
        check(sw_list_set_int64(arguments.0, SW_APPEND, 1))?; // The axis.
        let (op, none) = (b"sum\0".as_ptr().cast(), null_mut());
        check(sw_op_call(op, none, arguments.0, none, results.0))?;

        let result = Handle::new(|out| sw_list_get_object(results.0, 0, SW_KIND_VIEW, out))?;
        let size = size_of_val(sums.as_slice()) as u64;
        check(sw_view_read(result.0, sums.as_mut_ptr().cast(), size))?;
    }
    Ok(sums)
}

fn main() -> ExitCode {
    let device = std::env::args().nth(1).unwrap_or("local-task".into());
    match row_sums(&device, &[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]) {
        Ok(sums) => {
            println!("{sums:?}");
            ExitCode::SUCCESS
        }
        Err(message) => {
            eprintln!("row_sums: {message}");
            ExitCode::FAILURE
        }
    }
}
