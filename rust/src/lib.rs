//! Array computations on any CPU or GPU. `docs/rust.md` of Stridewise is the guide.
//!
//! ```
//! use stridewise::{self as sw, Array};
//!
//! let x = Array::from_slice(&[2, 2], &[1.0f32, 2.0, 3.0, 4.0], "cpu")?;
//! let sums = sw::sum_with(&x * x.slice(0)).axis(1).call()?;
//! assert_eq!(sums.to_vec::<f32>()?, [5.0, 11.0]);
//! # Ok::<(), sw::Error>(())
//! ```
//!
//! Each op is a function of its required arguments. Its twin, whose name ends in `_with`, gives a
//! builder that also takes the optional ones.

mod array;
mod call;
mod device;
mod dlpack;
mod dtype;
mod error;
mod file;
mod function;
mod handle;
pub mod kind;
mod list;
mod op_macros;
mod operators;
mod program;
mod size;
mod slicing;

#[rustfmt::skip]
mod ops;
#[rustfmt::skip]
pub mod sys;

pub use array::Array;
pub use device::{Device, configure, version};
pub use dlpack::ManagedTensor;
pub use dtype::{Complex, DType, Element};
pub use error::{Error, ErrorKind, Result};
pub use file::{Member, Members, SaveOptions, load, load_mapped, load_metadata, save, save_with};
pub use function::{Function, Operands, fuse, fuse_variadic};
pub use ops::*;
pub use program::{Extent, Extents, Program, Spec};
pub use size::Size;
pub use slicing::Subscript::{Ellipsis, NewAxis};
pub use slicing::{Slice, Subscript, Subscripts, step};
