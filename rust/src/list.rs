//! The variant lists of the C interface, which carry arguments and results.

use std::cell::RefCell;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use crate::call::Op;
use crate::error::{c_string, check, copy_string};
use crate::handle::Handle;
use crate::{Array, Complex, DType, Error, ErrorKind, Result, sys};

pub struct List(pub(crate) Handle<sys::sw_list>);

impl List {
    pub(crate) fn new() -> Result<Self> {
        // SAFETY: It writes a new list.
        unsafe { Handle::produce(|out| sys::sw_list_create(out)) }.map(Self)
    }

    #[inline]
    pub(crate) fn raw(&self) -> *mut sys::sw_list {
        self.0.get()
    }

    #[inline]
    pub(crate) fn size(&self) -> Result<i64> {
        let mut size = 0;
        // SAFETY: The list is alive.
        unsafe { check(sys::sw_list_size(self.raw(), &mut size)) }.map(|()| size)
    }

    #[inline]
    pub(crate) fn resize(&self, size: i64) -> Result<()> {
        // SAFETY: The list is alive, and no other thread has it.
        unsafe { check(sys::sw_list_resize(self.raw(), size)) }
    }

    #[inline]
    pub(crate) fn kind(&self, index: i64) -> Result<sys::sw_kind> {
        self.read(sys::sw_list_kind, index, 0)
    }

    /// `T` must be the type of that kind of handle.
    #[inline]
    pub(crate) unsafe fn handle<T>(&self, index: i64, kind: sys::sw_kind) -> Result<Handle<T>> {
        let get = |out: *mut *mut T| {
            // SAFETY: The list is alive.
            unsafe { sys::sw_list_get_object(self.raw(), index, kind, out.cast()) }
        };
        // SAFETY: It writes a new reference of that kind.
        unsafe { Handle::produce(get) }
    }

    pub(crate) fn all<T: Value>(&self) -> Result<Vec<T>> {
        (0..self.size()?).map(|index| T::at(self, index)).collect()
    }

    #[inline]
    fn read<T>(&self, getter: Getter<T>, index: i64, mut value: T) -> Result<T> {
        // SAFETY: The list is alive, and each getter checks the index and the slot's kind.
        unsafe { check(getter(self.raw(), index, &mut value)) }.map(|()| value)
    }
}

type Getter<T> = unsafe extern "C" fn(*const sys::sw_list, i64, *mut T) -> *mut sys::sw_status;
type Setter<T> = unsafe extern "C" fn(*mut sys::sw_list, i64, T) -> *mut sys::sw_status;

/// What a slot can be read as.
pub(crate) trait Value: Sized {
    fn at(list: &List, index: i64) -> Result<Self>;
}

impl Value for Array {
    #[inline]
    fn at(list: &List, index: i64) -> Result<Self> {
        // SAFETY: That is the kind of an sw_view.
        let view = unsafe { list.handle(index, sys::SW_KIND_VIEW) };
        view.map(Self).or_else(|_| number_as_array(list, index))
    }
}

/// A number becomes an array where one is wanted.
#[cold]
fn number_as_array(list: &List, index: i64) -> Result<Array> {
    match list.kind(index)? {
        sys::SW_KIND_BOOL => crate::full((), bool::at(list, index)?),
        sys::SW_KIND_INT64 => placeholder_or_array(i64::at(list, index)?),
        sys::SW_KIND_FLOAT64 => placeholder_or_array(f64::at(list, index)?),
        _ => {
            let message = format!("value {index} is no array, bool, int64 or float");
            Err(Error::new(ErrorKind::WrongType, message))
        }
    }
}

/// Within a trace the placeholder of a size or a float, which adapts to dtypes as a number does.
fn placeholder_or_array(number: impl crate::kind::Operand) -> Result<Array> {
    static NUMBER: Op = Op::new("number\0");
    let mut call = NUMBER.begin(&[&number])?;
    let results = call.run()?;
    match results.kind(0)? {
        sys::SW_KIND_VIEW => Array::at(results, 0),
        _ => crate::full((), number),
    }
}

impl Value for List {
    fn at(list: &List, index: i64) -> Result<Self> {
        // SAFETY: That is the kind of an sw_list.
        unsafe { list.handle(index, sys::SW_KIND_LIST) }.map(Self)
    }
}

impl Value for bool {
    fn at(list: &List, index: i64) -> Result<Self> {
        Ok(list.read(sys::sw_list_get_bool, index, 0)? != 0)
    }
}

impl Value for f64 {
    fn at(list: &List, index: i64) -> Result<Self> {
        list.read(sys::sw_list_get_float64, index, 0.0)
    }
}

impl Value for i64 {
    fn at(list: &List, index: i64) -> Result<Self> {
        integer_at(list, index)
    }
}

impl Value for u64 {
    fn at(list: &List, index: i64) -> Result<Self> {
        integer_at(list, index)
    }
}

impl Value for DType {
    fn at(list: &List, index: i64) -> Result<Self> {
        list.read(sys::sw_list_get_dtype, index, 0).map(Self)
    }
}

impl Value for String {
    fn at(list: &List, index: i64) -> Result<Self> {
        let text = list.read(sys::sw_list_get_string, index, null())?;
        // SAFETY: The text is valid until the list changes.
        Ok(unsafe { copy_string(text) })
    }
}

fn integer_at<T: TryFrom<i128>>(list: &List, index: i64) -> Result<T> {
    let value: i128 = match list.kind(index)? {
        sys::SW_KIND_UINT64 => list.read(sys::sw_list_get_uint64, index, 0)?.into(),
        _ => list.read(sys::sw_list_get_int64, index, 0)?.into(),
    };
    T::try_from(value).map_err(|_| Error::new(ErrorKind::Overflow, format!("{value} does not fit")))
}

thread_local! {
    static SPARE: RefCell<Vec<Vec<List>>> = const { RefCell::new(Vec::new()) };
}

/// Once a handle exists that setting is fixed, and only a change to it is refused.
static IS_VALIDATING: LazyLock<bool> = LazyLock::new(|| crate::configure("validate", "0").is_err());

/// The lists of one call. They return to their thread's store, so that later calls make none.
pub(crate) struct Scratch {
    lists: Vec<List>,
    used: usize,
}

impl Scratch {
    #[inline]
    pub(crate) fn new() -> Self {
        // The store is gone once its thread is ending.
        let spare = SPARE.try_with(|spare| spare.borrow_mut().pop());
        Self { lists: spare.ok().flatten().unwrap_or_default(), used: 0 }
    }

    /// The number of an empty list.
    #[inline]
    pub(crate) fn take(&mut self) -> Result<usize> {
        if self.used == self.lists.len() {
            self.lists.push(List::new()?);
        }
        self.used += 1;
        Ok(self.used - 1)
    }

    #[inline]
    pub(crate) fn list(&self, number: usize) -> &List {
        &self.lists[number]
    }

    #[inline]
    pub(crate) fn slot(&mut self, number: usize, index: i64) -> Slot<'_> {
        Slot { list: self.list(number).raw(), scratch: self, index }
    }

    /// The end of a list that is not one of these.
    pub(crate) fn end_of<'a>(&'a mut self, list: &'a List) -> Slot<'a> {
        Slot { list: list.raw(), scratch: self, index: sys::SW_APPEND }
    }
}

impl Drop for Scratch {
    #[inline]
    fn drop(&mut self) {
        // Emptying a list may run a deleter that makes calls, so the store is not borrowed yet.
        if self.lists[..self.used].iter().all(|list| list.resize(0).is_ok()) {
            let mut lists = std::mem::take(&mut self.lists);
            // Validation would take the lists of a thread that still runs at exit for leaks.
            if !lists.is_empty() && *IS_VALIDATING {
                lists.clear();
            }
            _ = SPARE.try_with(|spare| spare.borrow_mut().push(lists));
        }
    }
}

/// Where an argument goes: a place in a list that outlives it, or that list's end.
pub struct Slot<'a> {
    scratch: &'a mut Scratch,
    list: *mut sys::sw_list,
    index: i64,
}

impl Slot<'_> {
    #[inline]
    pub(crate) fn set_bool(&mut self, value: bool) -> Result<()> {
        self.set(sys::sw_list_set_bool, value.into())
    }

    /// Only a signed integer counts as a size, so that is preferred.
    #[inline]
    pub(crate) fn set_integer(&mut self, value: i128) -> Result<()> {
        match i64::try_from(value) {
            Ok(signed) => self.set(sys::sw_list_set_int64, signed),
            Err(_) => self.set(sys::sw_list_set_uint64, value as u64),
        }
    }

    #[inline]
    pub(crate) fn set_float(&mut self, value: f64) -> Result<()> {
        self.set(sys::sw_list_set_float64, value)
    }

    pub(crate) fn set_complex(&mut self, value: Complex<f64>) -> Result<()> {
        // SAFETY: The list is alive, and no other thread has it.
        unsafe { check(sys::sw_list_set_complex(self.list, self.index, value.re, value.im)) }
    }

    pub(crate) fn set_dtype(&mut self, value: DType) -> Result<()> {
        self.set(sys::sw_list_set_dtype, value.0)
    }

    pub(crate) fn set_string(&mut self, value: &str) -> Result<()> {
        // A short one, such as an op's mode, needs no allocation.
        let mut short = [0; 32];
        if value.len() < short.len() && !value.contains('\0') {
            short[..value.len()].copy_from_slice(value.as_bytes());
            return self.set(sys::sw_list_set_string, short.as_ptr().cast());
        }
        self.set(sys::sw_list_set_string, c_string(value)?.as_ptr())
    }

    #[inline]
    pub(crate) fn set_null(&mut self) -> Result<()> {
        self.set(sys::sw_list_set_object, null_mut())
    }

    #[inline]
    pub(crate) fn set_handle<T>(&mut self, handle: &Handle<T>) -> Result<()> {
        self.set(sys::sw_list_set_object, handle.get().cast())
    }

    /// `fill` is given the end of a new list, which then goes here.
    pub(crate) fn set_list(&mut self, fill: impl FnOnce(&mut Slot) -> Result<()>) -> Result<()> {
        let number = self.scratch.take()?;
        fill(&mut self.scratch.slot(number, sys::SW_APPEND))?;
        self.set(sys::sw_list_set_object, self.scratch.list(number).raw().cast())
    }

    #[inline]
    fn set<T>(&mut self, setter: Setter<T>, value: T) -> Result<()> {
        // SAFETY: The list is alive, and no other thread has it. Each caller above passes a number,
        // a C string or a live handle, as its setter wants.
        unsafe { check(setter(self.list, self.index, value)) }
    }
}
