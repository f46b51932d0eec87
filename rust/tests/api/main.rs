//! The crate, as a user has it. The tests are one program, since linking takes most of their time.

mod arrays;
mod dlpack;
mod files;
mod functions;
mod ops;
mod threads;

use std::fmt::Debug;

use stridewise::{self as sw, Array, DType, ErrorKind, Result};

/// 0, 1, 2 and so on.
fn ramp(shape: &[usize]) -> Array {
    sw::reshape(sw::arange(shape.iter().product::<usize>()), shape).unwrap()
}

#[track_caller]
fn holds<T: Copy + Into<f64>>(array: impl sw::kind::Array, shape: &[usize], values: &[T]) {
    let wide = sw::astype(array, DType::FLOAT64).unwrap();
    let values: Vec<f64> = values.iter().map(|value| (*value).into()).collect();
    assert_eq!((wide.shape(), wide.to_vec().unwrap()), (shape, values));
}

#[track_caller]
fn fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

#[test]
fn the_crate_has_the_librarys_version() {
    assert_eq!(sw::version(), env!("CARGO_PKG_VERSION"));
}
