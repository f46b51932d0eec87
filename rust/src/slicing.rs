//! NumPy's basic indexing, which gives views.

use std::borrow::Cow;
use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use crate::call::Op;
use crate::handle::Handle;
use crate::kind::{for_each_tuple, with_integers};
use crate::{Array, Error, ErrorKind, Result, Size, sys};

/// As Python's `start:stop:step`. It is made from a range, or by [`step`].
#[derive(Clone, Debug)]
pub struct Slice {
    start: Option<Size>,
    stop: Option<Size>,
    step: i64,
}

/// A range with a step. As in Python, a negative one goes from the start down towards the end, so
/// `step(.., -1)` reverses an axis.
pub fn step(range: impl Into<Slice>, step: i64) -> Slice {
    Slice { step, ..range.into() }
}

/// What an index does with an axis. Negative positions count from the end.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Subscript {
    /// Takes one position, and drops the axis. It is made from an integer.
    Index(Size),
    /// Takes a range of positions. It is made from a range.
    Slice(Slice),
    /// Adds an axis of extent 1.
    NewAxis,
    /// Stands for all the axes that no other subscript names.
    Ellipsis,
}

macro_rules! from_ranges {
    ($(impl$(<$T:ident>)? for $Range:ty, |$range:pat_param| $ends:expr;)*) => {$(
        impl$(<$T: Into<Size>>)? From<$Range> for Slice {
            #[inline]
            fn from($range: $Range) -> Self {
                let (start, stop) = $ends;
                Self { start, stop, step: 1 }
            }
        }

        impl$(<$T: Into<Size>>)? From<$Range> for Subscript {
            #[inline]
            fn from(range: $Range) -> Self {
                Self::Slice(range.into())
            }
        }
    )*};
}

from_ranges! {
    impl<T> for Range<T>, |range| (Some(range.start.into()), Some(range.end.into()));
    impl<T> for RangeFrom<T>, |range| (Some(range.start.into()), None);
    impl<T> for RangeTo<T>, |range| (None, Some(range.end.into()));
    impl for RangeFull, |_| (None, None);
}

macro_rules! from_positions {
    ($($T:ty),*) => {$(
        impl From<$T> for Subscript {
            #[inline]
            fn from(index: $T) -> Self {
                Self::Index(index.into())
            }
        }
    )*};
}
with_integers!(from_positions Size, &Size,);

impl From<Slice> for Subscript {
    fn from(slice: Slice) -> Self {
        Self::Slice(slice)
    }
}

/// Defines a trait for one value, a tuple, an array or a `Vec` of what converts to an item.
macro_rules! list_trait {
    ($(#[$doc:meta])* $Trait:ident of $Item:ident) => {
        $(#[$doc])*
        pub trait $Trait {
            /// The items, in order.
            fn into_items(self) -> impl AsRef<[$Item]>;
        }

        impl<T: Into<$Item>> $Trait for T {
            fn into_items(self) -> impl AsRef<[$Item]> {
                [self.into()]
            }
        }

        impl<T: Into<$Item>, const N: usize> $Trait for [T; N] {
            fn into_items(self) -> impl AsRef<[$Item]> {
                self.map(Into::into)
            }
        }

        impl<T: Into<$Item>> $Trait for Vec<T> {
            fn into_items(self) -> impl AsRef<[$Item]> {
                self.into_iter().map(Into::into).collect::<Vec<_>>()
            }
        }

        for_each_tuple!(list_trait @tuple $Trait $Item);
    };

    (@tuple $Trait:ident $Item:ident [$($T:ident $field:tt)*]) => {
        impl<$($T: Into<$Item>),*> $Trait for ($($T,)*) {
            fn into_items(self) -> impl AsRef<[$Item]> {
                [$(self.$field.into()),*]
            }
        }
    };
}
pub(crate) use list_trait;

list_trait! {
    /// One [`Subscript`], or a tuple, array or `Vec` of them.
    Subscripts of Subscript
}

impl Array {
    /// A view, which shares the elements.
    ///
    /// ```
    /// # use stridewise::{self as sw, Ellipsis, NewAxis, step};
    /// let x = sw::zeros([4, 5, 6])?;
    /// assert_eq!(x.slice((0, 1..-1, NewAxis))?.shape(), [3, 1, 6]); // x[0, 1:-1, None]
    /// assert_eq!(x.slice((Ellipsis, step(.., -2)))?.shape(), [4, 5, 3]); // x[..., ::-2]
    /// # Ok::<(), sw::Error>(())
    /// ```
    pub fn slice(&self, subscripts: impl Subscripts) -> Result<Self> {
        self.subscripted(subscripts.into_items().as_ref())
    }

    fn subscripted(&self, subscripts: &[Subscript]) -> Result<Self> {
        let axes_left = count_axes_left(self.rank(), subscripts)?;
        let (mut view, mut axis) = (Cow::Borrowed(self), 0);
        for subscript in subscripts {
            let (next, axes_passed) = match subscript {
                Subscript::Index(index) => (Cow::Owned(view.select(axis, index)?), 0),
                Subscript::Slice(Slice { start: None, stop: None, step: 1 }) => (view, 1),
                Subscript::Slice(slice) => (Cow::Owned(view.slice_axis(axis, slice)?), 1),
                Subscript::NewAxis => (Cow::Owned(crate::expand_dims(&*view, axis)?), 1),
                Subscript::Ellipsis => (view, axes_left),
            };
            (view, axis) = (next, axis + axes_passed);
        }
        Ok(view.into_owned())
    }

    fn slice_axis(&self, axis: usize, slice: &Slice) -> Result<Self> {
        static SLICE: Op = Op::new("view.slice\0");
        let step = slice.step;
        let (first, last) = if step < 0 { (i64::MAX, i64::MIN) } else { (0, i64::MAX) };
        let start = slice.start.clone().unwrap_or(first.into());
        let stop = slice.stop.clone().unwrap_or(last.into());
        let (Some(start), Some(stop)) = (start.value(), stop.value()) else {
            return SLICE.call(&[self, &axis, &start, &stop, &step]);
        };
        let (view, axis) = (self.as_raw(), axis as i32);
        // SAFETY: The view is alive, and it writes a new one.
        unsafe { Handle::produce(|out| sys::sw_view_slice(view, axis, start, stop, step, out)) }
            .map(Self)
    }

    fn select(&self, axis: usize, index: &Size) -> Result<Self> {
        static SELECT: Op = Op::new("view.select\0");
        let extents = self.extents();
        let extent = extents[axis];
        // The op would keep a plan for each index, so it serves only for sizes, and to refuse one.
        let is_plain = |i: &i64| (-extent..extent).contains(i) && extents.iter().all(|n| *n >= 0);
        let Some(start) = index.value().filter(is_plain).map(|i| i.rem_euclid(extent)) else {
            return SELECT.call(&[self, &axis, index]);
        };
        let mut shape = [0; sys::SW_MAX_RANK as usize];
        let rank = extents.len() - 1;
        shape[..axis].copy_from_slice(&extents[..axis]);
        shape[axis..rank].copy_from_slice(&extents[axis + 1..]);
        let row = self.slice_axis(axis, &(start..start + 1).into())?;
        // SAFETY: The view is alive, `shape` has that many extents, and it writes a new view.
        unsafe {
            Handle::produce(|out| {
                sys::sw_view_reshape(row.as_raw(), rank as i32, shape.as_ptr(), out)
            })
        }
        .map(Self)
    }
}

/// The axes that no subscript names, and that an ellipsis thus stands for.
fn count_axes_left(rank: usize, subscripts: &[Subscript]) -> Result<usize> {
    if subscripts.iter().filter(|item| matches!(item, Subscript::Ellipsis)).count() > 1 {
        return Err(Error::new(ErrorKind::InvalidArgument, "an index may have only one ellipsis"));
    }
    let names_axis = |item: &&Subscript| matches!(item, Subscript::Index(_) | Subscript::Slice(_));
    let named = subscripts.iter().filter(names_axis).count();
    rank.checked_sub(named).ok_or_else(|| {
        let message = format!("too many subscripts: {named} for an array of rank {rank}");
        Error::new(ErrorKind::OutOfRange, message)
    })
}
