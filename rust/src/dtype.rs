//! Dtypes, and the Rust types of their elements.

use std::fmt;
use std::ptr::null;
use std::str::FromStr;

use crate::error::{c_string, check, copy_string};
use crate::{Error, Result, sys};

/// The type of an array's elements. It prints and parses as NumPy's names, such as `float32`.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub struct DType(pub(crate) sys::sw_dtype);

impl DType {
    /// The bytes of one element.
    pub fn item_size(self) -> usize {
        (self.0 & 0xFFFF) as usize / 8
    }

    /// For [`sys`].
    pub fn as_raw(self) -> sys::sw_dtype {
        self.0
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut name = null();
        // SAFETY: On success the name is a C string.
        match unsafe { check(sys::sw_dtype_name(self.0, &mut name)).map(|()| copy_string(name)) } {
            Ok(name) => f.pad(&name),
            Err(_) => write!(f, "dtype {:#x}", self.0),
        }
    }
}

impl fmt::Debug for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for DType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let (name, mut dtype) = (c_string(name)?, 0);
        // SAFETY: The name is a C string.
        unsafe { check(sys::sw_dtype_parse(name.as_ptr(), &mut dtype)) }.map(|()| Self(dtype))
    }
}

/// An element of a complex array.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Complex<T> {
    /// The real part.
    pub re: T,
    /// The imaginary part.
    pub im: T,
}

mod sealed {
    pub trait Sealed {}
}

/// A Rust type that is a dtype. Arrays of the others are filled and read as bytes.
///
/// None has padding, and but for `bool`, any bytes are a value of each.
pub trait Element: Copy + Default + sealed::Sealed {
    /// That dtype.
    const DTYPE: DType;
}

macro_rules! elements {
    ($($T:ty = $dtype:ident),*) => {$(
        impl sealed::Sealed for $T {}
        impl Element for $T {
            const DTYPE: DType = DType::$dtype;
        }
    )*};
}

elements!(i8 = INT8, i16 = INT16, i32 = INT32, i64 = INT64);
elements!(u8 = UINT8, u16 = UINT16, u32 = UINT32, u64 = UINT64);
elements!(bool = BOOL, f32 = FLOAT32, f64 = FLOAT64);
elements!(Complex<f32> = COMPLEX64, Complex<f64> = COMPLEX128);
