//! Errors, and their conversion from and to the statuses of the C interface.

use std::ffi::{CStr, CString, c_char};
use std::fmt;

use crate::sys;

/// What every call that can fail returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! error_kinds {
    ($($(#[$doc:meta])* $kind:ident = $code:ident,)*) => {
        /// The cause of an [`Error`].
        #[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
        #[non_exhaustive]
        pub enum ErrorKind {
            $($(#[$doc])* $kind,)*
            /// A code of a later version of the library.
            Other,
        }

        const KINDS: &[(ErrorKind, sys::sw_code)] = &[$((ErrorKind::$kind, sys::$code)),*];
    };
}

error_kinds! {
    /// A value, shape or combination that makes no sense.
    InvalidArgument = SW_INVALID_ARGUMENT,
    /// A dtype, argument or member of the wrong kind.
    WrongType = SW_WRONG_TYPE,
    /// An index or axis outside its array.
    OutOfRange = SW_OUT_OF_RANGE,
    /// A number that does not fit its type.
    Overflow = SW_OVERFLOW,
    /// No driver, device or member of that name.
    NotFound = SW_NOT_FOUND,
    /// A valid request that this device or version cannot serve.
    Unsupported = SW_UNSUPPORTED,
    /// A driver that cannot load or start, or has no device.
    Unavailable = SW_UNAVAILABLE,
    /// Too little memory, on the host or on the device.
    OutOfMemory = SW_OUT_OF_MEMORY,
    /// A write to a read-only array.
    ReadOnly = SW_READ_ONLY,
    /// Not now: for example, reading a value while tracing.
    InvalidState = SW_INVALID_STATE,
    /// A wait that has run out of time.
    Timeout = SW_TIMEOUT,
    /// A device that no longer works.
    DeviceLost = SW_DEVICE_LOST,
    /// A fault in Stridewise or in a driver.
    Internal = SW_INTERNAL,
    /// A file that the system has refused.
    Io = SW_IO_ERROR,
    /// A call that the process's interrupt check has stopped.
    Interrupted = SW_INTERRUPTED,
    /// A bug that the setting `validate` has brought to light.
    ValidationFailed = SW_VALIDATION_FAILED,
    /// A matrix that is singular, or otherwise cannot be factored.
    Linalg = SW_LINALG_ERROR,
}

/// A failure, with a message that names its cause.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: Box<str>,
}

impl Error {
    /// For the body of a function to return.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into().into() }
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// A new status, which the caller owns.
    pub(crate) fn to_status(&self) -> *mut sys::sw_status {
        let known = KINDS.iter().find(|(kind, _)| *kind == self.kind);
        let code = known.map_or(sys::SW_INTERNAL, |(_, code)| *code);
        let message = CString::new(self.message.replace('\0', "\\0")).unwrap_or_default();
        // SAFETY: The message is a C string, and is copied.
        unsafe { sys::sw_status_create(code, message.as_ptr()) }
    }

    #[cold]
    unsafe fn from_status(status: *mut sys::sw_status) -> Self {
        // SAFETY: The caller hands over a status. Its message is copied before its release.
        unsafe {
            let code = sys::sw_status_code(status);
            let known = KINDS.iter().find(|(_, known)| *known == code);
            let message = copy_string(sys::sw_status_message(status));
            sys::sw_status_release(status);
            Self::new(known.map_or(ErrorKind::Other, |(kind, _)| *kind), message)
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Takes over what a call has returned, which must be null or a status.
#[inline]
pub(crate) unsafe fn check(status: *mut sys::sw_status) -> Result<()> {
    // SAFETY: As the caller promises.
    if status.is_null() { Ok(()) } else { Err(unsafe { Error::from_status(status) }) }
}

/// `text` must be a C string.
pub(crate) unsafe fn copy_string(text: *const c_char) -> String {
    // SAFETY: As the caller promises.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

pub(crate) fn c_string(text: impl AsRef<[u8]>) -> Result<CString> {
    CString::new(text.as_ref()).map_err(|_| {
        let message = format!("'{}' has a zero byte", text.as_ref().escape_ascii());
        Error::new(ErrorKind::InvalidArgument, message)
    })
}
