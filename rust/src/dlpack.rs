//! Exchange with other array libraries through DLPack 1.x.

use std::ffi::c_void;
use std::mem;
use std::ptr::{NonNull, null, null_mut};

use crate::error::check;
use crate::handle::Handle;
use crate::sys::{self, DLManagedTensorVersioned};
use crate::{Array, Result};

/// The start of a `DLManagedTensorVersioned`, which every version of DLPack keeps.
#[repr(C)]
struct Header {
    version: [u32; 2],
    manager_ctx: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut DLManagedTensorVersioned)>,
}

/// Owns a `DLManagedTensorVersioned`, and calls its deleter when it is dropped.
///
/// Its pointer can be cast from and to any other crate's type for that struct.
#[derive(Debug)]
pub struct ManagedTensor(NonNull<DLManagedTensorVersioned>);

// SAFETY: Any thread may delete a tensor of ours, and from_raw asks that of others.
unsafe impl Send for ManagedTensor {}

impl ManagedTensor {
    /// Takes over another library's tensor.
    ///
    /// # Safety
    ///
    /// The caller must own the tensor. Until its deleter is called, which any thread may do, its
    /// memory must stay valid for any thread to read and, unless it is flagged read-only, to write.
    pub unsafe fn from_raw(tensor: NonNull<DLManagedTensorVersioned>) -> Self {
        Self(tensor)
    }

    /// Hands the tensor to another library, which must call its deleter.
    #[must_use = "the tensor leaks unless its deleter is called"]
    pub fn into_raw(self) -> NonNull<DLManagedTensorVersioned> {
        mem::ManuallyDrop::new(self).0
    }
}

impl Drop for ManagedTensor {
    fn drop(&mut self) {
        // SAFETY: The tensor is ours, and starts with that header.
        unsafe {
            if let Some(deleter) = self.0.cast::<Header>().as_ref().deleter {
                deleter(self.0.as_ptr());
            }
        }
    }
}

impl Array {
    /// Shares the tensor's memory where that can be done, and otherwise copies it. The array stays
    /// on the tensor's device.
    pub fn from_dlpack(tensor: ManagedTensor) -> Result<Self> {
        let raw = tensor.0.as_ptr();
        // SAFETY: The tensor is valid, and it writes a new view.
        let view =
            unsafe { Handle::produce(|out| sys::sw_dlpack_import(raw, null_mut(), 0, out)) }?;
        // Only a call that succeeds takes the tensor over.
        mem::forget(tensor);
        Ok(Self(view))
    }

    /// Waits for the array, and shares its memory. A reversed array is copied.
    pub fn to_dlpack(&self) -> Result<ManagedTensor> {
        let mut raw = null_mut();
        // SAFETY: The view is alive.
        unsafe { check(sys::sw_dlpack_export(self.as_raw(), null(), 0, &mut raw)) }?;
        Ok(ManagedTensor(NonNull::new(raw).expect("an export gives a tensor")))
    }
}
