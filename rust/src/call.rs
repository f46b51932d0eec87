//! Calls of ops. One looks up no name and, once its thread has made a like one, allocates nothing.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::error::check;
use crate::handle::Handle;
use crate::kind::sealed::Argument;
use crate::list::{List, Scratch, Slot, Value};
use crate::{Array, DType, Result, sys};

pub(crate) struct Op {
    name: &'static str,
    found: AtomicPtr<sys::sw_function>,
}

impl Op {
    /// The name ends with a zero byte.
    pub(crate) const fn new(name: &'static str) -> Self {
        assert!(name.as_bytes()[name.len() - 1] == 0);
        Self { name, found: AtomicPtr::new(null_mut()) }
    }

    /// An op lives for good, so its reference is never released.
    #[inline]
    fn get(&self) -> Result<*mut sys::sw_function> {
        let mut op = self.found.load(Ordering::Acquire);
        if op.is_null() {
            // SAFETY: The name is a C string.
            unsafe { check(sys::sw_op_find(self.name.as_ptr().cast(), &mut op)) }?;
            self.found.store(op, Ordering::Release);
        }
        Ok(op)
    }

    #[inline]
    pub(crate) fn call<T: Output>(&self, arguments: &[&dyn Argument]) -> Result<T> {
        T::call(self, arguments)
    }

    #[inline]
    pub(crate) fn begin(&self, arguments: &[&dyn Argument]) -> Result<Call> {
        // SAFETY: The op lives for good.
        let mut call = unsafe { Call::new(self.get()?) }?;
        arguments.iter().try_for_each(|argument| argument.write(&mut call.end()))?;
        call.given = arguments.len() as i64;
        Ok(call)
    }
}

/// A call whose arguments are being gathered.
pub(crate) struct Call {
    function: *mut sys::sw_function,
    scratch: Scratch,
    /// How many of an op's arguments the list holds.
    given: i64,
    destinations: Option<usize>,
}

impl Call {
    /// The first scratch list holds the arguments, and then the results.
    const LIST: usize = 0;

    /// The function must outlive the call.
    #[inline]
    pub(crate) unsafe fn new(function: *mut sys::sw_function) -> Result<Self> {
        let mut scratch = Scratch::new();
        scratch.take()?;
        Ok(Self { function, scratch, given: 0, destinations: None })
    }

    #[inline]
    pub(crate) fn end(&mut self) -> Slot<'_> {
        self.scratch.slot(Self::LIST, sys::SW_APPEND)
    }

    /// The arguments that it skips take their defaults.
    #[inline]
    pub(crate) fn set(&mut self, position: i64, argument: &impl Argument) -> Result<()> {
        if position < self.given {
            return argument.write(&mut self.scratch.slot(Self::LIST, position));
        }
        if position > self.given {
            self.scratch.list(Self::LIST).resize(position)?;
        }
        self.given = position + 1;
        argument.write(&mut self.end())
    }

    #[inline]
    pub(crate) fn set_destination(&mut self, destination: &impl Argument) -> Result<()> {
        let list = self.scratch.take()?;
        self.destinations = Some(list);
        destination.write(&mut self.scratch.slot(list, sys::SW_APPEND))
    }

    #[inline]
    pub(crate) fn run(&mut self) -> Result<&List> {
        let list = self.scratch.list(Self::LIST);
        let out = self.destinations.map_or(null_mut(), |number| self.scratch.list(number).raw());
        // SAFETY: The function and the lists are alive, and no other thread has the lists.
        unsafe {
            check(sys::sw_function_call(self.function, null_mut(), list.raw(), out, list.raw()))
        }?;
        Ok(list)
    }
}

/// Lets a builder take a step, unless an earlier one has failed.
#[inline]
pub(crate) fn advance(state: &mut Result<Call>, step: impl FnOnce(&mut Call) -> Result<()>) {
    if let Ok(Err(error)) = state.as_mut().map(step) {
        *state = Err(error);
    }
}

/// What an op gives.
pub(crate) trait Output: Sized {
    fn read(results: &List) -> Result<Self>;

    fn call(op: &Op, arguments: &[&dyn Argument]) -> Result<Self> {
        Self::read(op.begin(arguments)?.run()?)
    }
}

impl Output for Array {
    #[inline]
    fn read(results: &List) -> Result<Self> {
        Self::at(results, 0)
    }

    /// If all the arguments are arrays, the call takes no list.
    #[inline]
    fn call(op: &Op, arguments: &[&dyn Argument]) -> Result<Self> {
        let mut views = [null_mut(); 4];
        for (i, argument) in arguments.iter().enumerate() {
            match (views.get_mut(i), argument.as_array()) {
                (Some(view), Some(array)) => *view = array.as_raw(),
                _ => return Self::read(op.begin(arguments)?.run()?),
            }
        }
        let (op, count, views) = (op.get()?, arguments.len() as i32, views.as_ptr());
        // SAFETY: There are that many views, which the arguments keep alive. It writes a new one.
        unsafe {
            Handle::produce(|out| sys::sw_op_apply(op, null_mut(), count, views, null_mut(), out))
        }
        .map(Self)
    }
}

impl Output for bool {
    fn read(results: &List) -> Result<Self> {
        Self::at(results, 0)
    }
}

impl Output for DType {
    fn read(results: &List) -> Result<Self> {
        Self::at(results, 0)
    }
}

impl<T: Value> Output for Vec<T> {
    fn read(results: &List) -> Result<Self> {
        results.all()
    }
}
