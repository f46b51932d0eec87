//! One reference to an object of the library.

use std::ptr::{NonNull, null_mut};

use crate::error::check;
use crate::{Result, sys};

/// It is neither `Send` nor `Sync`, since a list is not. The types that hold other handles are.
pub(crate) struct Handle<T>(NonNull<T>);

impl<T> Handle<T> {
    /// Takes over a reference, which must not be null.
    #[inline]
    pub(crate) unsafe fn adopt(raw: *mut T) -> Self {
        Self(NonNull::new(raw).expect("a handle is not null"))
    }

    /// Makes a reference to a live object.
    #[inline]
    pub(crate) unsafe fn retain(raw: *mut T) -> Self {
        // SAFETY: As the caller promises.
        unsafe {
            sys::sw_retain(raw.cast());
            Self::adopt(raw)
        }
    }

    /// `call` must return a status, and on success write a new reference to its argument.
    #[inline]
    pub(crate) unsafe fn produce(
        call: impl FnOnce(*mut *mut T) -> *mut sys::sw_status,
    ) -> Result<Self> {
        let mut raw = null_mut();
        // SAFETY: As the caller promises.
        unsafe { check(call(&mut raw)).map(|()| Self::adopt(raw)) }
    }

    #[inline]
    pub(crate) fn get(&self) -> *mut T {
        self.0.as_ptr()
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        // SAFETY: Our reference keeps the object alive.
        unsafe { Self::retain(self.get()) }
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        // SAFETY: The reference is ours.
        unsafe { sys::sw_release(self.get().cast()) }
    }
}
