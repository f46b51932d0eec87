//! Functions that the library traces and compiles, and the callbacks by which it runs their bodies.

use std::any::Any;
use std::cell::Cell;
use std::ffi::c_void;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::null_mut;

use crate::call::Call;
use crate::error::{c_string, check, copy_string};
use crate::handle::Handle;
use crate::kind::sealed::Argument;
use crate::kind::{for_each_tuple, with_integers};
use crate::list::{List, Scratch, Slot, Value};
use crate::{Array, Complex, Error, ErrorKind, Result, Size, sys};

/// A fused function or a program. Clones share one function.
#[derive(Clone)]
pub struct Function(pub(crate) Handle<sys::sw_function>);

// SAFETY: Any number of threads may use, retain and release a function at once. A body that it
// keeps is Send and Sync.
unsafe impl Send for Function {}
// SAFETY: As for Send.
unsafe impl Sync for Function {}

impl Function {
    /// For a function that has one result.
    pub fn call(&self, arguments: impl Operands) -> Result<Array> {
        self.run(&arguments, |results| match results.size()? {
            1 => Array::at(results, 0),
            count => {
                let message = format!("the function has {count} results; use call_all");
                Err(Error::new(ErrorKind::WrongType, message))
            }
        })
    }

    /// For a function with any number of results.
    pub fn call_all(&self, arguments: impl Operands) -> Result<Vec<Array>> {
        self.run(&arguments, List::all)
    }

    /// A borrowed handle, for [`sys`].
    pub fn as_raw(&self) -> *mut sys::sw_function {
        self.0.get()
    }

    fn run<T>(&self, arguments: &impl Operands, read: impl Fn(&List) -> Result<T>) -> Result<T> {
        // SAFETY: The call ends within this borrow of the function.
        let mut call = unsafe { Call::new(self.as_raw()) }?;
        arguments.spread(&mut call.end())?;
        read(call.run().inspect_err(|_| resume_panic())?)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: Zeros are a value of each field, and the struct has its size. The function keeps
        // its name alive.
        let name = unsafe {
            let mut info: sys::sw_function_info = std::mem::zeroed();
            info.struct_size = size_of_val(&info) as u32;
            check(sys::sw_function_describe(self.as_raw(), &mut info)).map_err(|_| fmt::Error)?;
            copy_string(info.name)
        };
        write!(f, "Function({name})")
    }
}

/// Makes a function that runs what `body` does as few kernels.
///
/// The body is traced once for each set of dtypes, shapes and integers. Numbers reach it as arrays
/// too. Its error, or its panic, passes to the caller.
///
/// ```
/// # use stridewise as sw;
/// let scaled = sw::fuse("scaled", |[x, factor]| sw::exp(x) * factor)?;
/// assert_eq!(scaled.call((sw::zeros(1), 0.5))?.item::<f64>()?, 0.5);
/// # Ok::<(), sw::Error>(())
/// ```
///
/// Any thread may come to run the body, or to drop it:
///
/// ```compile_fail,E0277
/// let count = std::rc::Rc::new(2);
/// stridewise::fuse("scaled", move |[x]| x * *count);
/// ```
pub fn fuse<const N: usize, R: Operands>(
    name: &str,
    body: impl Fn([Array; N]) -> Result<R> + Send + Sync + 'static,
) -> Result<Function> {
    fuse_variadic(name, move |arguments| body(exactly(arguments)?))
}

/// As [`fuse`], for any number of arguments.
pub fn fuse_variadic<F, R>(name: &str, body: F) -> Result<Function>
where
    F: Fn(Vec<Array>) -> Result<R> + Send + Sync + 'static,
    R: Operands,
{
    unsafe extern "C" fn delete<F>(body: *mut c_void) {
        // SAFETY: It is the box that was given below, and this is called once.
        let body = unsafe { Box::from_raw(body.cast::<F>()) };
        // A panic cannot pass through the library, and the hook has already reported it.
        _ = panic::catch_unwind(AssertUnwindSafe(|| drop(body)));
    }

    let name = c_string(name)?;
    let body = Box::into_raw(Box::new(body)).cast();
    // SAFETY: Both callbacks are for an F, which any thread may use. If the call fails, the box is
    // still ours.
    unsafe {
        Handle::produce(|out| {
            sys::sw_function_fuse(name.as_ptr(), Some(trace::<F, R>), body, Some(delete::<F>), out)
        })
        .inspect_err(|_| delete::<F>(body))
    }
    .map(Function)
}

pub(crate) fn exactly<const N: usize>(arguments: Vec<Array>) -> Result<[Array; N]> {
    arguments.try_into().map_err(|given: Vec<_>| {
        let message = format!("the body takes {N} arguments, not {}", given.len());
        Error::new(ErrorKind::WrongType, message)
    })
}

thread_local! {
    /// A body's panic, while the library unwinds its own part of the stack.
    static PANIC: Cell<Option<Box<dyn Any + Send>>> = const { Cell::new(None) };
}

/// After a call has failed, goes on with the panic that was the cause, if one was.
pub(crate) fn resume_panic() {
    if let Ok(Some(payload)) = PANIC.try_with(Cell::take) {
        panic::resume_unwind(payload);
    }
}

/// An `sw_function_body`, whose user data must be an `F`.
pub(crate) unsafe extern "C" fn trace<F, R>(
    body: *mut c_void,
    arguments: *const sys::sw_list,
    results: *mut sys::sw_list,
) -> *mut sys::sw_status
where
    F: Fn(Vec<Array>) -> Result<R>,
    R: Operands,
{
    let run = || {
        // SAFETY: The library lends this thread both lists, and passes the user data on.
        let (body, arguments, results) = unsafe {
            (&*body.cast::<F>(), Handle::retain(arguments.cast_mut()), Handle::retain(results))
        };
        body(List(arguments).all()?)?.spread(&mut Scratch::new().end_of(&List(results)))
    };
    match panic::catch_unwind(AssertUnwindSafe(run)) {
        Ok(Ok(())) => null_mut(),
        Ok(Err(error)) => error.to_status(),
        Err(payload) => {
            _ = PANIC.try_with(|slot| slot.set(Some(payload)));
            Error::new(ErrorKind::InvalidArgument, "the function's body panicked").to_status()
        }
    }
}

mod sealed {
    pub trait Spread {
        /// Appends each operand.
        fn spread(&self, end: &mut super::Slot) -> crate::Result<()>;
    }
}
use sealed::Spread;

/// The arguments or the results of a [`Function`]: one [operand](crate::kind::Operand), or any nest of them in tuples,
/// arrays, slices and `Vec`s, which is flattened.
pub trait Operands: Spread {}

impl<T: Spread + ?Sized> Operands for T {}

macro_rules! spread_alone {
    ($($T:ty),*) => {$(
        impl Spread for $T {
            #[inline]
            fn spread(&self, end: &mut Slot) -> Result<()> {
                self.write(end)
            }
        }
    )*};
}
with_integers!(spread_alone Array, Result<Array>, Size, bool, f32, f64,);
spread_alone!(Complex<f32>, Complex<f64>);

impl<T: Spread + ?Sized> Spread for &T {
    fn spread(&self, end: &mut Slot) -> Result<()> {
        (**self).spread(end)
    }
}

impl<T: Spread> Spread for [T] {
    fn spread(&self, end: &mut Slot) -> Result<()> {
        self.iter().try_for_each(|item| item.spread(end))
    }
}

impl<T: Spread> Spread for Vec<T> {
    fn spread(&self, end: &mut Slot) -> Result<()> {
        self.as_slice().spread(end)
    }
}

impl<T: Spread, const N: usize> Spread for [T; N] {
    fn spread(&self, end: &mut Slot) -> Result<()> {
        self.as_slice().spread(end)
    }
}

macro_rules! spread_tuple {
    ([$($T:ident $field:tt)*]) => {
        impl<$($T: Spread),*> Spread for ($($T,)*) {
            fn spread(&self, end: &mut Slot) -> Result<()> {
                <[&dyn Spread]>::spread(&[$(&self.$field),*], end)
            }
        }
    };
}
for_each_tuple!(spread_tuple);
