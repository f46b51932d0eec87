//! Sizes: integers that, in the body of a program, may be known only once it is called.

use std::ops::{Add, Div, Mul, Rem, Sub};

use crate::handle::Handle;
use crate::kind::sealed::Argument;
use crate::kind::with_integers;
use crate::list::{List, Slot, Value};
use crate::{Array, Error, ErrorKind, Result, sys};

/// It goes wherever an integer does: in shapes, slices and the arguments of ops.
///
/// Its operators give a `Result`, and `/` rounds down. An integer argument reaches a body as an
/// [`Array`], from which `Size::try_from` makes one.
#[derive(Clone, Debug)]
pub struct Size(Form);

#[derive(Clone, Debug)]
enum Form {
    Known(i64),
    Placeholder(Array),
}

impl Size {
    /// `None` if it is known only once the function that is being traced is called.
    #[inline]
    pub fn value(&self) -> Option<i64> {
        match self.0 {
            Form::Known(value) => Some(value),
            Form::Placeholder(_) => None,
        }
    }
}

impl Array {
    /// The extent of an axis, even where [`shape`](Self::shape) is not known. A negative axis
    /// counts from the end.
    pub fn extent(&self, axis: isize) -> Result<Size> {
        let extents = self.extents();
        let rank = extents.len();
        let place = if axis < 0 { rank.wrapping_add_signed(axis) } else { axis as usize };
        match extents.get(place) {
            Some(&sys::SW_UNKNOWN_EXTENT) => {
                // SAFETY: The view is alive, and it writes a new list.
                let sizes =
                    unsafe { Handle::produce(|out| sys::sw_view_shape(self.as_raw(), out)) };
                Size::at(&List(sizes?), place as i64)
            }
            Some(&known) => Ok(known.into()),
            None => {
                let message = format!("axis {axis} is outside an array of rank {rank}");
                Err(Error::new(ErrorKind::OutOfRange, message))
            }
        }
    }
}

impl Value for Size {
    fn at(list: &List, index: i64) -> Result<Self> {
        match list.kind(index)? {
            sys::SW_KIND_VIEW => Array::at(list, index)?.try_into(),
            _ => i64::at(list, index).map(Self::from),
        }
    }
}

impl TryFrom<Array> for Size {
    type Error = Error;

    fn try_from(array: Array) -> Result<Self> {
        if array.info().flags & sys::SW_VIEW_FLAG_SIZE == 0 {
            let message = "the array stands for no integer argument or size";
            return Err(Error::new(ErrorKind::WrongType, message));
        }
        Ok(Self(Form::Placeholder(array)))
    }
}

impl From<&Size> for Size {
    fn from(size: &Size) -> Self {
        size.clone()
    }
}

macro_rules! from_integers {
    ($($T:ty),*) => {$(
        /// One that does not fit `i64` becomes the largest that does, which no extent exceeds.
        impl From<$T> for Size {
            #[inline]
            fn from(value: $T) -> Self {
                Self(Form::Known((value as i128).min(i64::MAX.into()) as i64))
            }
        }
    )*};
}
with_integers!(from_integers);

impl Argument for Size {
    fn write(&self, slot: &mut Slot) -> Result<()> {
        match &self.0 {
            Form::Known(value) => value.write(slot),
            Form::Placeholder(array) => array.write(slot),
        }
    }
}

fn floor_divide(a: i128, b: i128) -> Result<i128> {
    if b == 0 {
        return Err(Error::new(ErrorKind::InvalidArgument, "a size is divided by zero"));
    }
    Ok(a / b - i128::from(a % b != 0 && (a < 0) != (b < 0)))
}

macro_rules! arithmetic {
    ($($Trait:ident $method:ident $op:ident |$a:ident, $b:ident| $known:expr;)*) => {$(
        impl<T: Into<Size>> $Trait<T> for &Size {
            type Output = Result<Size>;

            fn $method(self, other: T) -> Result<Size> {
                let other = other.into();
                let (Some(a), Some(b)) = (self.value(), other.value()) else {
                    return crate::$op(self, other)?.try_into();
                };
                let ($a, $b) = (i128::from(a), i128::from(b));
                i64::try_from($known)
                    .map(Size::from)
                    .map_err(|_| Error::new(ErrorKind::Overflow, "the size does not fit int64"))
            }
        }

        impl<T: Into<Size>> $Trait<T> for Size {
            type Output = Result<Size>;

            fn $method(self, other: T) -> Result<Size> {
                (&self).$method(other)
            }
        }
    )*};
}

arithmetic! {
    Add add add |a, b| a + b;
    Sub sub subtract |a, b| a - b;
    Mul mul multiply |a, b| a * b;
    Div div floor_divide |a, b| floor_divide(a, b)?;
    Rem rem remainder |a, b| a - floor_divide(a, b)? * b;
}
