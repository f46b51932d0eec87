//! Devices, and the library's settings.

use std::fmt;
use std::ptr::null;

use crate::error::{c_string, check, copy_string};
use crate::handle::Handle;
use crate::{Result, sys};

/// A CPU or a GPU, under one driver. Wherever one is wanted, its name will do.
#[derive(Clone)]
pub struct Device(pub(crate) Handle<sys::sw_device>);

// SAFETY: Any number of threads may use, retain and release a device at once.
unsafe impl Send for Device {}
// SAFETY: As for Send.
unsafe impl Sync for Device {}

impl Device {
    /// The name is `driver`, `driver:index`, `cpu`, `gpu` or `auto`, or several with commas between
    /// them, for the first that starts.
    pub fn get(name: &str) -> Result<Self> {
        let name = c_string(name)?;
        // SAFETY: The name is a C string, and it writes a new reference.
        unsafe { Handle::produce(|out| sys::sw_device_get(name.as_ptr(), out)) }.map(Self)
    }

    /// The one that the setting `device` names, where ops put new arrays unless they are told.
    pub fn get_default() -> Result<Self> {
        // SAFETY: It writes a new reference.
        unsafe { Handle::produce(|out| sys::sw_device_get(null(), out)) }.map(Self)
    }

    /// `driver:index`.
    pub fn name(&self) -> String {
        let mut name = null();
        // SAFETY: The device is alive, and on success the name is a C string.
        unsafe { check(sys::sw_device_name(self.as_raw(), &mut name)).map(|()| copy_string(name)) }
            .expect("a live device has a name")
    }

    /// Waits for the work so far. Reading an array waits for it anyway.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: The device is alive.
        unsafe { check(sys::sw_device_synchronize(self.as_raw(), sys::SW_WAIT_FOREVER)) }
    }

    /// A borrowed handle, for [`sys`].
    #[inline]
    pub fn as_raw(&self) -> *mut sys::sw_device {
        self.0.get()
    }

    /// Takes over a reference from [`sys`].
    ///
    /// # Safety
    ///
    /// The caller must own that reference.
    pub unsafe fn from_raw(device: *mut sys::sw_device) -> Self {
        // SAFETY: As the caller promises.
        Self(unsafe { Handle::adopt(device) })
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.as_raw() == other.as_raw()
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name())
    }
}

/// Overrides the environment variable of a setting, such as `device` or `num_threads`.
pub fn configure(name: &str, value: &str) -> Result<()> {
    let (name, value) = (c_string(name)?, c_string(value)?);
    // SAFETY: Both are C strings.
    unsafe { check(sys::sw_configure(name.as_ptr(), value.as_ptr())) }
}

/// The loaded library's, as `major.minor.patch`.
pub fn version() -> String {
    // SAFETY: It gives a C string.
    unsafe { copy_string(sys::sw_version()) }
}
