//! Arrays and programs in `.npy`, `.npz`, `.safetensors` and `.stridewise` files.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::path::Path;
use std::ptr::null_mut;

use crate::error::{c_string, check};
use crate::handle::Handle;
use crate::kind::sealed::Argument;
use crate::list::{List, Scratch, Slot, Value};
use crate::{Array, Device, Error, ErrorKind, Function, Program, Result, kind, sys};

/// One thing in a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Member {
    /// An array.
    Array(Array),
    /// A program, which only a `.stridewise` file can hold.
    Program(Program),
    /// Something else, such as a pickled object, with the reason why it was not read.
    Unreadable(String),
}

/// What a file holds, by name and in its order. The name of a `.npy` file's array is empty.
///
/// To save, make it from one array or program, or from pairs of a name and one.
#[derive(Clone, Debug, Default)]
pub struct Members(Vec<(String, Member)>);

impl Members {
    /// Adds a member at the end.
    pub fn add(&mut self, name: impl Into<String>, member: impl Into<Member>) {
        self.0.push((name.into(), member.into()));
    }

    /// The names and the members.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Member)> {
        self.0.iter().map(|(name, member)| (name.as_str(), member))
    }

    /// The only member, which must be an array.
    pub fn array(&self) -> Result<Array> {
        self.array_named(self.only_name()?)
    }

    /// The only member, which must be a program.
    pub fn program(&self) -> Result<Program> {
        self.program_named(self.only_name()?)
    }

    /// The array of that name.
    pub fn array_named(&self, name: &str) -> Result<Array> {
        match self.named(name)? {
            Member::Array(array) => Ok(array.clone()),
            other => Err(other.refusal(name)),
        }
    }

    /// The program of that name.
    pub fn program_named(&self, name: &str) -> Result<Program> {
        match self.named(name)? {
            Member::Program(program) => Ok(program.clone()),
            other => Err(other.refusal(name)),
        }
    }

    fn only_name(&self) -> Result<&str> {
        match self.0.as_slice() {
            [(name, _)] => Ok(name),
            _ => Err(self.failure(ErrorKind::InvalidArgument, "name one member")),
        }
    }

    fn named(&self, wanted: &str) -> Result<&Member> {
        let missing =
            || self.failure(ErrorKind::NotFound, &format!("there is no member '{wanted}'"));
        self.iter().find(|(name, _)| *name == wanted).map(|(_, member)| member).ok_or_else(missing)
    }

    fn failure(&self, kind: ErrorKind, fault: &str) -> Error {
        const SHOWN: usize = 8;
        let names: Vec<_> = self.iter().take(SHOWN).map(|(name, _)| name).collect();
        let (count, more) = (self.0.len(), if self.0.len() > SHOWN { " and more" } else { "" });
        Error::new(kind, format!("{fault}; the file has {count}: {names:?}{more}"))
    }
}

impl Member {
    /// For a caller that wanted another kind of member.
    fn refusal(&self, name: &str) -> Error {
        let subject = if name.is_empty() { "the member".into() } else { format!("'{name}'") };
        let message = match self {
            Self::Array(_) => format!("{subject} is an array, not a program"),
            Self::Program(_) => format!("{subject} is a program, not an array"),
            Self::Unreadable(reason) => reason.clone(),
        };
        Error::new(ErrorKind::WrongType, message)
    }
}

macro_rules! from_members {
    ($($variant:ident: $T:ty),*) => {$(
        impl From<$T> for Member {
            fn from(value: $T) -> Self {
                Self::$variant(value.to_owned())
            }
        }

        impl From<$T> for Members {
            fn from(value: $T) -> Self {
                [("", value)].into()
            }
        }
    )*};
}
from_members!(Array: Array, Array: &Array, Program: Program, Program: &Program);

impl<K: Into<String>, V: Into<Member>> FromIterator<(K, V)> for Members {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, member)| (name.into(), member.into())).collect())
    }
}

impl<K: Into<String>, V: Into<Member>, const N: usize> From<[(K, V); N]> for Members {
    fn from(pairs: [(K, V); N]) -> Self {
        pairs.into_iter().collect()
    }
}

impl From<&Members> for Members {
    fn from(members: &Members) -> Self {
        members.clone()
    }
}

impl Value for Member {
    fn at(list: &List, index: i64) -> Result<Self> {
        Ok(match list.kind(index)? {
            sys::SW_KIND_STRING => Self::Unreadable(String::at(list, index)?),
            sys::SW_KIND_FUNCTION => {
                // SAFETY: That is the kind of an sw_function.
                let handle = unsafe { list.handle(index, sys::SW_KIND_FUNCTION) }?;
                Self::Program(Program(Function(handle)))
            }
            _ => Self::Array(Array::at(list, index)?),
        })
    }
}

impl Argument for Member {
    fn write(&self, slot: &mut Slot) -> Result<()> {
        match self {
            Self::Array(array) => array.write(slot),
            Self::Program(Program(function)) => slot.set_handle(&function.0),
            Self::Unreadable(_) => Err(self.refusal("")),
        }
    }
}

/// Reads a whole file onto a device. The contents tell the format.
pub fn load(path: impl AsRef<Path>, device: impl kind::Device) -> Result<Members> {
    // SAFETY: Nothing is mapped.
    unsafe { load_with_flags(path.as_ref(), &device.to_device()?, 0) }
}

/// As [`load`], but on a CPU a large file is mapped, and read as it is used.
///
/// # Safety
///
/// Nobody may truncate the file or change it in place while its arrays live.
pub unsafe fn load_mapped(path: impl AsRef<Path>, device: impl kind::Device) -> Result<Members> {
    // SAFETY: As the caller promises.
    unsafe { load_with_flags(path.as_ref(), &device.to_device()?, sys::SW_LOAD_MMAP) }
}

unsafe fn load_with_flags(path: &Path, device: &Device, flags: u32) -> Result<Members> {
    let (path, limit) = (c_path(path)?, sys::SW_DEFAULT_MAX_EXPANDED_BYTES);
    // SAFETY: The path is a C string, the device is alive, and it writes a new list.
    let list = List(unsafe {
        Handle::produce(|out| sys::sw_file_load(path.as_ptr(), device.as_raw(), flags, limit, out))
    }?);
    pairs_in::<Member, _>(&list)
}

/// The strings that were saved beside the arrays. It reads no array.
pub fn load_metadata(path: impl AsRef<Path>) -> Result<BTreeMap<String, String>> {
    let path = c_path(path.as_ref())?;
    // SAFETY: The path is a C string, and it writes a new list.
    let list = unsafe { Handle::produce(|out| sys::sw_file_load_metadata(path.as_ptr(), out)) }?;
    pairs_in(&List(list))
}

/// For [`save_with`].
#[derive(Clone, Debug, Default)]
pub struct SaveOptions {
    metadata: BTreeMap<String, String>,
    flags: u32,
}

impl SaveOptions {
    /// Adds a string, which only `.safetensors` and `.stridewise` files can hold.
    pub fn metadata(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// Only for `.npz`.
    pub fn compressed(self) -> Self {
        Self { flags: sys::SW_SAVE_COMPRESSED, ..self }
    }
}

/// Writes a new file, and only then puts it in the place of the old one. The end of the path tells
/// the format.
pub fn save(path: impl AsRef<Path>, members: impl Into<Members>) -> Result<()> {
    save_with(path, members, &SaveOptions::default())
}

/// As [`save`], with options.
pub fn save_with(
    path: impl AsRef<Path>,
    members: impl Into<Members>,
    options: &SaveOptions,
) -> Result<()> {
    let (path, Members(members)) = (c_path(path.as_ref())?, members.into());
    let has_name = |name: &&String| !name.is_empty() || members.len() > 1;
    let list = list_of(members.iter().map(|(name, member)| (Some(name).filter(has_name), member)))?;
    let words = list_of(&options.metadata)?;
    let metadata = if options.metadata.is_empty() { null_mut() } else { words.raw() };
    // SAFETY: The path is a C string, and the lists are alive.
    unsafe { check(sys::sw_file_save(path.as_ptr(), list.raw(), metadata, options.flags)) }
}

fn c_path(path: &Path) -> Result<CString> {
    c_string(path.as_os_str().as_encoded_bytes())
}

/// Names and values in turn.
fn list_of(pairs: impl IntoIterator<Item = (impl Argument, impl Argument)>) -> Result<List> {
    let (mut scratch, list) = (Scratch::new(), List::new()?);
    for (name, value) in pairs {
        name.write(&mut scratch.end_of(&list))?;
        value.write(&mut scratch.end_of(&list))?;
    }
    Ok(list)
}

fn pairs_in<V: Value, C: FromIterator<(String, V)>>(list: &List) -> Result<C> {
    let pair = |index| {
        let is_named = list.kind(index)? != sys::SW_KIND_NULL;
        let name = if is_named { String::at(list, index)? } else { String::new() };
        Ok((name, V::at(list, index + 1)?))
    };
    (0..list.size()?).step_by(2).map(pair).collect()
}
