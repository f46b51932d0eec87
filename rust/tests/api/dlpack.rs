use std::ffi::c_void;
use std::ptr::{NonNull, null};
use std::slice;
use std::sync::Arc;

use stridewise::{Array, ErrorKind::WrongType, ManagedTensor, Result};

use crate::{fails, holds, ramp};

/// DLManagedTensorVersioned, as another library would declare it.
#[repr(C)]
struct Tensor {
    version: [u32; 2],
    owner: *mut c_void,
    deleter: unsafe extern "C" fn(*mut Tensor),
    flags: u64,
    data: *mut i64,
    device: [i32; 2],
    rank: i32,
    code_and_bits: [u8; 2],
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// A tensor of 5, 6 and 7, which holds `witness` until it is deleted.
fn foreign(lanes: u16, witness: &Arc<()>) -> (ManagedTensor, *mut i64) {
    unsafe extern "C" fn delete(tensor: *mut Tensor) {
        // SAFETY: All three are as they were made below.
        unsafe {
            let tensor = Box::from_raw(tensor);
            drop((
                Box::from_raw(tensor.data.cast::<[i64; 3]>()),
                Arc::from_raw(tensor.owner.cast::<()>()),
            ));
        }
    }
    let data = Box::into_raw(Box::new([5i64, 6, 7])).cast();
    let tensor = Box::leak(Box::new(Tensor {
        version: [1, 0],
        owner: Arc::into_raw(witness.clone()).cast_mut().cast(),
        deleter: delete,
        flags: 0,
        data,
        device: [1, 0],
        rank: 1,
        code_and_bits: [0, 64],
        lanes,
        shape: &3,
        strides: null(),
        byte_offset: 0,
    }));
    // SAFETY: The tensor owns its memory.
    (unsafe { ManagedTensor::from_raw(NonNull::from(tensor).cast()) }, data)
}

#[test]
fn an_import_shares_and_is_deleted_once() -> Result<()> {
    let witness = Arc::new(());
    let (tensor, data) = foreign(1, &witness);
    let tail = Array::from_dlpack(tensor)?.slice(1..)?;
    holds(&tail, &[2], &[6, 7]);
    tail.assign(9)?;
    // SAFETY: The array keeps the memory alive, and no call is using it.
    assert_eq!(unsafe { slice::from_raw_parts(data, 3) }, [5, 9, 9]);
    assert_eq!(Arc::strong_count(&witness), 2);
    drop(tail);
    fails(Array::from_dlpack(foreign(4, &witness).0), WrongType, "4 lanes");
    drop(foreign(1, &witness));
    assert_eq!(Arc::strong_count(&witness), 1);
    Ok(())
}

#[test]
fn an_export_shares_and_outlives_its_array() -> Result<()> {
    let x = ramp(&[2, 3]);
    let raw = x.slice((.., 1))?.to_dlpack()?.into_raw();
    Array::from_dlpack(x.to_dlpack()?)?.slice(0)?.assign(8)?;
    drop(x);
    // SAFETY: The tensor is ours, and its fields describe its memory.
    unsafe {
        let tensor = raw.cast::<Tensor>().as_ref();
        assert_eq!((tensor.version[0], tensor.device, tensor.code_and_bits), (1, [1, 0], [0, 64]));
        assert_eq!((tensor.rank, *tensor.shape, *tensor.strides), (1, 2, 3));
        let first = tensor.data.byte_add(tensor.byte_offset as usize);
        assert_eq!((*first, *first.add(3)), (8, 4));
        (tensor.deleter)(raw.cast().as_ptr());
    }
    Ok(())
}
