use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use stridewise::{self as sw, Array, Complex, DType, Device, ErrorKind::*, Result, Size};

use crate::{fails, holds, ramp};

#[test]
fn ops_take_each_kind_of_argument() -> Result<()> {
    let x = ramp(&[2, 3]);
    holds(sw::sum(&x), &[], &[15]);
    holds(sw::sum_with(&x).keepdims(true).axis(0).axis([1]).call(), &[2, 1], &[3, 12]);
    holds(sw::sum_with(&x).axis(()).call(), &[2, 3], &[0, 1, 2, 3, 4, 5]);
    holds(sw::full((), 2.5), &[], &[2.5]);
    holds(sw::arange_with(1).stop(2).step(0.5f32).call(), &[2], &[1.0, 1.5]);
    holds(sw::pad_with(x.slice(0), [[1, 2]]).mode("edge").call(), &[6], &[0, 0, 1, 2, 2, 2]);
    holds(sw::concat([x.slice(1), x.slice(0)]), &[6], &[3, 4, 5, 0, 1, 2]);
    holds(sw::einsum(format!("ij,{:32}ij->i", ""), vec![&x, &x]), &[2], &[5, 50]);
    holds(sw::index(&x, [None, Some(sw::full(1, 2))]), &[2, 1], &[2, 5]);
    holds(sw::r#where(sw::less(x.slice(0), 1), true, 5), &[3], &[1, 5, 5]);
    holds(sw::imag(x.slice((1, 0))? * Complex { re: 0.0, im: 2.0 }), &[], &[6]);
    assert_eq!(sw::full_with((), u64::MAX).dtype(DType::UINT64).call()?.item::<u64>()?, u64::MAX);
    let sync = Device::get("local-sync")?;
    assert_eq!(sw::zeros_with(1).device(&sync).call()?.device(), sync);
    assert_eq!(sw::zeros_with(1).device("local-sync").call()?.device(), sync);
    fails(sw::einsum("i\0j", [&x]), InvalidArgument, "zero byte");
    Ok(())
}

#[test]
fn ops_give_each_kind_of_result() -> Result<()> {
    let top = sw::top_k(Array::from_slice(&[3], &[5, 9, 7], "cpu"), 2)?;
    holds(top.values, &[2], &[9, 7]);
    holds(top.indices, &[2], &[1, 2]);
    holds(&sw::unstack_with(ramp(&[2, 3])).axis(1).call()?[2], &[2], &[2, 5]);
    assert_eq!(sw::broadcast_shapes(([2, 1], [3]))?, [2, 3]);
    assert_eq!(sw::result_type((DType::INT8, DType::UINT8, 1))?, DType::INT16);
    assert!(sw::isdtype(DType::BOOL, "bool")? && !sw::can_cast(DType::FLOAT64, DType::FLOAT32)?);
    assert_eq!(sw::finfo(DType::FLOAT16)?.max, 65504.0);
    let (narrow, wide) = (sw::iinfo(DType::INT8)?, sw::iinfo(DType::UINT64)?);
    assert_eq!((narrow.min, narrow.max, wide.min, wide.max), (-128, 127, 0, u64::MAX));
    Ok(())
}

#[test]
fn the_first_error_passes_through_later_calls() {
    let x = ramp(&[2, 3]);
    fails(sw::exp(sw::matmul(&x, &x) + &x), InvalidArgument, "matmul");
    fails(sw::sum_with(x.slice(9)).axis(7).out(&x).call(), OutOfRange, "index 9");
    fails(sw::clip_with(&x).max(x.slice(9)).call(), OutOfRange, "index 9");
    fails(sw::linalg_inv(sw::zeros([2, 2])), Linalg, "singular");
}

#[test]
fn operators_mean_what_they_do_in_python() -> Result<()> {
    let x = &Array::from_slice(&[3], &[-3, 2, 6], "cpu")?;
    holds(x + 1, &[3], &[-2, 3, 7]);
    holds(1 - x, &[3], &[4, -1, -5]);
    holds(x * x - x, &[3], &[12, 2, 30]);
    holds(x / 4, &[3], &[-0.75, 0.5, 1.5]);
    holds(x % 4, &[3], &[1, 2, 2]);
    holds(x & 3, &[3], &[1, 2, 2]);
    holds(x | 3, &[3], &[-1, 3, 7]);
    holds(x ^ 3, &[3], &[-2, 1, 5]);
    holds(x << 1, &[3], &[-6, 4, 12]);
    holds(x >> 1, &[3], &[-2, 1, 3]);
    holds(-x, &[3], &[3, -2, -6]);
    holds(!sw::less(x, 0)?, &[3], &[0, 1, 1]);
    assert_eq!((0.5 * x.clone())?.to_vec::<f64>()?, [-1.5, 1.0, 3.0]);
    assert_eq!(((Size::from(-7) / 2)?.value(), (Size::from(-7) % 2)?.value()), (Some(-4), Some(1)));
    fails(Size::from(1) % 0, InvalidArgument, "by zero");
    fails(Size::from(i64::MAX) + 1, Overflow, "does not fit");
    Ok(())
}

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: It passes each call on.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: As the caller promises.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: As the caller promises.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_repeated_call_allocates_nothing() -> Result<()> {
    let x = ramp(&[2, 3]);
    let scaled = sw::fuse("scaled", |[x, factor]| x * factor)?;
    let count = || -> Result<usize> {
        let before = ALLOCATIONS.get();
        let padded = sw::pad_with(&x + x.slice((0, 0..3)), [[0, 1], [1, 0]]).mode("edge").call();
        scaled.call((sw::sum(padded? * 2), 0.5))?.item::<f64>()?;
        Ok(ALLOCATIONS.get() - before)
    };
    assert_ne!(count()?, 0);
    count()?;
    assert_eq!(count()?, 0);
    Ok(())
}
