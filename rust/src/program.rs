//! Programs: functions that are traced once for all sizes, and can be saved.

use std::ops::Deref;
use std::ptr::{from_ref, null_mut};

use crate::error::{c_string, check};
use crate::function::{exactly, resume_panic, trace};
use crate::handle::Handle;
use crate::kind::sealed::Argument;
use crate::kind::{self, for_each_tuple};
use crate::list::{List, Scratch, Slot, Value};
use crate::slicing::list_trait;
use crate::{Array, DType, Function, Operands, Result, sys};

/// An extent in a [`Spec`]. It is made from a `usize` or a string.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Extent {
    /// The same in every call.
    Fixed(usize),
    /// The name of a size. In a result it may be a formula, such as `2*n + 1`.
    Named(String),
    /// Only in a result.
    Unknown,
}

impl From<usize> for Extent {
    fn from(extent: usize) -> Self {
        Self::Fixed(extent)
    }
}

impl From<&str> for Extent {
    fn from(name: &str) -> Self {
        Self::Named(name.into())
    }
}

list_trait! {
    /// One [`Extent`], or a tuple, array or `Vec` of them.
    Extents of Extent
}

/// Describes a parameter or a result of a program.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Spec {
    /// That of a result may be empty.
    pub name: String,
    /// For a number, `float64` or `int64`.
    pub dtype: DType,
    /// `None` for a number.
    pub shape: Option<Vec<Extent>>,
}

impl Spec {
    /// An array, as in `Spec::array("x", DType::FLOAT32, ("batch", 64))`.
    pub fn array(name: &str, dtype: DType, shape: impl Extents) -> Self {
        Self { name: name.into(), dtype, shape: Some(shape.into_items().as_ref().to_vec()) }
    }

    /// A float.
    pub fn float(name: &str) -> Self {
        Self { name: name.into(), dtype: DType::FLOAT64, shape: None }
    }

    /// An integer, which is a size of that name.
    pub fn integer(name: &str) -> Self {
        Self { name: name.into(), dtype: DType::INT64, shape: None }
    }
}

/// A [`Function`] that runs at any size, and can be saved with the arrays that it uses.
#[derive(Clone, Debug)]
pub struct Program(pub(crate) Function);

impl Program {
    /// Traces the body now, as [`fuse`](crate::fuse) would. Other arrays that it uses must lie on
    /// `device`. Within it, [`Array::extent`] gives the sizes.
    pub fn export<const N: usize, R: Operands>(
        name: &str,
        parameters: &[Spec; N],
        device: impl kind::Device,
        body: impl Fn([Array; N]) -> Result<R>,
    ) -> Result<Self> {
        Self::export_variadic(name, parameters, device, |arguments| body(exactly(arguments)?))
    }

    /// As [`export`](Self::export), for any number of parameters.
    pub fn export_variadic<F, R>(
        name: &str,
        parameters: &[Spec],
        device: impl kind::Device,
        body: F,
    ) -> Result<Self>
    where
        F: Fn(Vec<Array>) -> Result<R>,
        R: Operands,
    {
        let (name, device) = (c_string(name)?, device.to_device()?);
        let (mut scratch, specs) = (Scratch::new(), List::new()?);
        parameters.iter().try_for_each(|spec| spec.write(&mut scratch.end_of(&specs)))?;
        let (name, body) = (name.as_ptr(), from_ref(&body).cast_mut().cast());
        // SAFETY: The callback is for an F. It runs on this thread, and only during the call.
        let program = unsafe {
            Handle::produce(|out| {
                let trace: sys::sw_function_body = Some(trace::<F, R>);
                sys::sw_program_export(name, trace, body, device.as_raw(), specs.raw(), out)
            })
        };
        Ok(Self(Function(program.inspect_err(|_| resume_panic())?)))
    }

    /// What a call takes.
    pub fn parameters(&self) -> Result<Vec<Spec>> {
        self.signature()?[0].all()
    }

    /// What a call gives.
    pub fn results(&self) -> Result<Vec<Spec>> {
        self.signature()?[1].all()
    }

    fn signature(&self) -> Result<[List; 2]> {
        let (mut parameters, mut results) = (null_mut(), null_mut());
        // SAFETY: The program is alive, and on success it writes two new lists.
        unsafe {
            check(sys::sw_program_signature(self.as_raw(), &mut parameters, &mut results))?;
            Ok([List(Handle::adopt(parameters)), List(Handle::adopt(results))])
        }
    }
}

impl Deref for Program {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.0
    }
}

impl Argument for Extent {
    fn write(&self, slot: &mut Slot) -> Result<()> {
        match self {
            Self::Fixed(extent) => extent.write(slot),
            Self::Named(name) => name.write(slot),
            Self::Unknown => slot.set_null(),
        }
    }
}

impl Argument for Spec {
    fn write(&self, slot: &mut Slot) -> Result<()> {
        (&self.name, self.dtype, &self.shape).write(slot)
    }
}

impl Value for Extent {
    fn at(list: &List, index: i64) -> Result<Self> {
        Ok(match list.kind(index)? {
            sys::SW_KIND_NULL => Self::Unknown,
            sys::SW_KIND_STRING => Self::Named(String::at(list, index)?),
            _ => Self::Fixed(u64::at(list, index)? as usize),
        })
    }
}

impl Value for Spec {
    fn at(list: &List, index: i64) -> Result<Self> {
        let fields = List::at(list, index)?;
        let shape = match fields.kind(2)? {
            sys::SW_KIND_NULL => None,
            _ => Some(List::at(&fields, 2)?.all()?),
        };
        Ok(Self { name: String::at(&fields, 0)?, dtype: DType::at(&fields, 1)?, shape })
    }
}
