//! What each kind of parameter takes. A reference to a value serves as the value does.
//!
//! A list is an array, a slice, a `Vec`, or a tuple if its items differ in type. The empty one is
//! `()`. A `Result<Array>` serves as an array, and its error becomes that of the call.

use sealed::{Argument, ToDevice};

use crate::list::Slot;
use crate::{Complex, Result, Size};

pub(crate) mod sealed {
    use crate::list::Slot;
    use crate::{Array, Device, Result};

    pub trait Argument {
        fn write(&self, slot: &mut Slot) -> Result<()>;

        #[inline]
        fn as_array(&self) -> Option<&Array> {
            None
        }
    }

    pub trait ToDevice {
        fn to_device(&self) -> Result<Device>;
    }
}

/// Calls a macro with the type parameters and the fields of each length of tuple.
macro_rules! for_each_tuple {
    ($callback:ident $($extra:tt)*) => {
        $callback!($($extra)* []);
        $callback!($($extra)* [A 0]);
        $callback!($($extra)* [A 0 B 1]);
        $callback!($($extra)* [A 0 B 1 C 2]);
        $callback!($($extra)* [A 0 B 1 C 2 D 3]);
        $callback!($($extra)* [A 0 B 1 C 2 D 3 E 4]);
        $callback!($($extra)* [A 0 B 1 C 2 D 3 E 4 F 5]);
        $callback!($($extra)* [A 0 B 1 C 2 D 3 E 4 F 5 G 6]);
        $callback!($($extra)* [A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7]);
    };
}
pub(crate) use for_each_tuple;

/// Calls a macro with the integer types.
macro_rules! with_integers {
    ($callback:ident $($extra:tt)*) => {
        $callback!($($extra)* i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);
    };
}
pub(crate) use with_integers;

macro_rules! tuple_of {
    ($kind:ident of $item:ident [$($T:ident $field:tt)*]) => {
        impl<$($T: $item),*> $kind for ($($T,)*) {}
    };
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $(+ $base:ident)? $(, lists of $item:ident)?;)*) => {$(
        $(#[$doc])*
        pub trait $kind: Argument $(+ $base)? {}
        impl<T: $kind + ?Sized> $kind for &T {}
        $(
            impl<T: $item> $kind for [T] {}
            impl<T: $item> $kind for Vec<T> {}
            impl<T: $item, const N: usize> $kind for [T; N] {}
            for_each_tuple!(tuple_of $kind of $item);
        )?
    )*};
}

kinds! {
    /// An [`Array`](crate::Array).
    Array;
    /// An array, or a number, bool or [`Complex`] that adapts to the dtype of the arrays.
    Operand;
    /// A `bool`.
    Bool;
    /// An integer or a [`Size`].
    Integer;
    /// An integer, a [`Size`] or a float.
    Number;
    /// A `str` or a `String`.
    String;
    /// A [`DType`](crate::DType).
    DType;
    /// A [`Device`](crate::Device) or its name.
    Device + ToDevice;
    /// An [`Integer`] or a list of them: axes, or a shape.
    Integers, lists of Integer;
    /// An [`Integer`] or a list of [`Integers`].
    IntegerLists, lists of Integers;
    /// A list of arrays.
    Arrays, lists of Array;
    /// An array, or an `Option` of one in which `None` takes a whole axis.
    Index;
    /// A list of [`Index`].
    Indices, lists of Index;
    /// An [`Operand`], a dtype, a string or a list of those. The op's summary says which.
    Any, lists of Any;
}

macro_rules! belongs {
    ($kinds:tt: $($T:ty),*) => { $(belongs!(@one $T, $kinds);)* };
    (@one $T:ty, [$($kind:ident),*]) => { $(impl $kind for $T {})* };
}

belongs!([Array, Operand, Index, Any]: crate::Array, Result<crate::Array>);
belongs!([Bool, Operand, Any]: bool);
with_integers!(belongs [Integer, Integers, IntegerLists, Number, Operand, Any]: Size,);
belongs!([Number, Operand, Any]: f32, f64);
belongs!([Operand, Any]: Complex<f32>, Complex<f64>);
belongs!([String, Device, Any]: str, std::string::String);
belongs!([DType, Any]: crate::DType);
belongs!([Device]: crate::Device);
impl<T: Array> Index for Option<T> {}

/// Defines how values of some types are written to a slot.
macro_rules! written {
    (|$value:ident, $slot:ident| $write:expr; $($T:ty),*) => {$(
        impl Argument for $T {
            #[inline]
            fn write(&self, $slot: &mut Slot) -> Result<()> {
                let $value = self;
                $write
            }
        }
    )*};
}

written!(|value, slot| slot.set_bool(*value); bool);
with_integers!(written |value, slot| slot.set_integer(*value as i128););
written!(|value, slot| slot.set_float(f64::from(*value)); f32);
written!(|value, slot| slot.set_float(*value); f64);
written!(|z, slot| slot.set_complex(Complex { re: z.re.into(), im: z.im.into() }); Complex<f32>);
written!(|value, slot| slot.set_complex(*value); Complex<f64>);
written!(|value, slot| slot.set_string(value); str, std::string::String);
written!(|value, slot| slot.set_dtype(*value); crate::DType);
written!(|value, slot| slot.set_handle(&value.0); crate::Device);

impl Argument for crate::Array {
    #[inline]
    fn write(&self, slot: &mut Slot) -> Result<()> {
        slot.set_handle(&self.0)
    }

    #[inline]
    fn as_array(&self) -> Option<&crate::Array> {
        Some(self)
    }
}

impl Argument for Result<crate::Array> {
    #[inline]
    fn write(&self, slot: &mut Slot) -> Result<()> {
        self.as_ref().map_err(Clone::clone)?.write(slot)
    }

    #[inline]
    fn as_array(&self) -> Option<&crate::Array> {
        self.as_ref().ok()
    }
}

impl<T: Argument + ?Sized> Argument for &T {
    fn write(&self, slot: &mut Slot) -> Result<()> {
        (**self).write(slot)
    }

    fn as_array(&self) -> Option<&crate::Array> {
        (**self).as_array()
    }
}

impl<T: Argument> Argument for Option<T> {
    fn write(&self, slot: &mut Slot) -> Result<()> {
        match self {
            Some(value) => value.write(slot),
            None => slot.set_null(),
        }
    }
}

impl<T: Argument> Argument for [T] {
    fn write(&self, slot: &mut Slot) -> Result<()> {
        slot.set_list(|end| self.iter().try_for_each(|item| item.write(end)))
    }
}

impl<T: Argument> Argument for Vec<T> {
    fn write(&self, slot: &mut Slot) -> Result<()> {
        self.as_slice().write(slot)
    }
}

impl<T: Argument, const N: usize> Argument for [T; N] {
    fn write(&self, slot: &mut Slot) -> Result<()> {
        self.as_slice().write(slot)
    }
}

macro_rules! tuple_argument {
    ([$($T:ident $field:tt)*]) => {
        impl<$($T: Argument),*> Argument for ($($T,)*) {
            fn write(&self, slot: &mut Slot) -> Result<()> {
                <[&dyn Argument]>::write(&[$(&self.$field),*], slot)
            }
        }
    };
}
for_each_tuple!(tuple_argument);

impl ToDevice for crate::Device {
    fn to_device(&self) -> Result<crate::Device> {
        Ok(self.clone())
    }
}

impl ToDevice for str {
    fn to_device(&self) -> Result<crate::Device> {
        crate::Device::get(self)
    }
}

impl ToDevice for std::string::String {
    fn to_device(&self) -> Result<crate::Device> {
        crate::Device::get(self)
    }
}

impl<T: ToDevice + ?Sized> ToDevice for &T {
    fn to_device(&self) -> Result<crate::Device> {
        (**self).to_device()
    }
}
