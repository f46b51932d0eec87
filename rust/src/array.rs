//! The array type.

use std::{fmt, slice};

use crate::error::check;
use crate::handle::Handle;
use crate::{DType, Device, Element, Error, ErrorKind, Result, kind, sys};

// So extents that are not negative are the same in C and here.
const _: () = assert!(size_of::<usize>() == size_of::<i64>());

/// A reference to a strided array on a device.
///
/// Clones and slices share the elements, as in NumPy; [`copy`](crate::copy) makes new ones. So
/// writing needs no `&mut`, and Rust is never lent the elements: reading copies them.
#[derive(Clone)]
pub struct Array(pub(crate) Handle<sys::sw_view>);

// SAFETY: A view is immutable, and any number of threads may use, retain and release it at once.
// Only the library touches the elements. If one call writes what another uses, it guarantees that
// the values are unspecified and no more.
unsafe impl Send for Array {}
// SAFETY: As for Send.
unsafe impl Sync for Array {}

impl Array {
    /// A copy of row-major values. Their type gives the dtype.
    pub fn from_slice<T: Element>(
        shape: &[usize],
        values: &[T],
        device: impl kind::Device,
    ) -> Result<Self> {
        // SAFETY: An element has no padding.
        let bytes = unsafe { slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) };
        Self::from_bytes(shape, T::DTYPE, bytes, device)
    }

    /// As [`from_slice`](Self::from_slice), for any dtype. The byte order is this machine's.
    pub fn from_bytes(
        shape: &[usize],
        dtype: DType,
        bytes: &[u8],
        device: impl kind::Device,
    ) -> Result<Self> {
        if let Some(extent) = shape.iter().find(|extent| i64::try_from(**extent).is_err()) {
            return Err(Error::new(ErrorKind::Overflow, format!("{extent} does not fit int64")));
        }
        let device = device.to_device()?;
        let rank = i32::try_from(shape.len()).unwrap_or(i32::MAX);
        let (shape, data, size) =
            (shape.as_ptr().cast(), bytes.as_ptr().cast(), bytes.len() as u64);
        // SAFETY: It reads no more than `rank` extents and `size` bytes, and writes a new view.
        unsafe {
            Handle::produce(|out| {
                sys::sw_view_from_host(device.as_raw(), dtype.0, rank, shape, data, size, out)
            })
        }
        .map(Self)
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        DType(self.info().dtype)
    }

    /// Where the elements lie.
    pub fn device(&self) -> Device {
        // SAFETY: The view keeps its device alive.
        Device(unsafe { Handle::retain(self.info().device) })
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.extents().len()
    }

    /// The extent of each axis.
    ///
    /// # Panics
    ///
    /// In the body of a function, if an extent is not known yet. Use [`extent`](Self::extent).
    pub fn shape(&self) -> &[usize] {
        self.known_shape().unwrap_or_else(|error| panic!("{error}"))
    }

    /// The number of elements. It panics where [`shape`](Self::shape) does.
    pub fn size(&self) -> usize {
        count_of(self.shape())
    }

    /// Waits for the array, and copies it in row-major order. `T` must be its dtype.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.expect_dtype(T::DTYPE)?;
        self.read_new(count_of(self.known_shape()?))
    }

    /// As [`to_vec`](Self::to_vec), into a slice of just the right length.
    pub fn read_into<T: Element>(&self, values: &mut [T]) -> Result<()> {
        self.expect_dtype(T::DTYPE)?;
        let (data, count) = (values.as_mut_ptr(), values.len());
        // SAFETY: The slice has that room, and is initialised even where a failure leaves a part.
        unsafe {
            let outcome = self.read_raw(data, count);
            make_valid(data, count);
            outcome
        }
    }

    /// As [`to_vec`](Self::to_vec), for any dtype.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.read_new(count_of(self.known_shape()?).saturating_mul(self.dtype().item_size()))
    }

    /// The only element. `T` must be the array's dtype.
    pub fn item<T: Element>(&self) -> Result<T> {
        let count = count_of(self.known_shape()?);
        if count != 1 {
            let message = format!("item: the array has {count} elements");
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let mut value = [T::default()];
        self.read_into(&mut value).map(|()| value[0])
    }

    /// A copy on another device; the same array if it is there already.
    pub fn to_device(&self, device: impl kind::Device) -> Result<Self> {
        let device = device.to_device()?;
        // SAFETY: Both handles are alive, and it writes a new view.
        unsafe {
            Handle::produce(|out| sys::sw_view_to_device(self.as_raw(), device.as_raw(), out))
        }
        .map(Self)
    }

    /// Writes to the elements. The values are broadcast, and cast within their kind.
    pub fn assign(&self, values: impl kind::Operand) -> Result<()> {
        crate::copy_with(values).out(self).call().map(drop)
    }

    /// A borrowed handle, for [`sys`].
    #[inline]
    pub fn as_raw(&self) -> *mut sys::sw_view {
        self.0.get()
    }

    /// Takes over a reference from [`sys`].
    ///
    /// # Safety
    ///
    /// The caller must own that reference. If the view is of the caller's memory, that must stay
    /// valid while the library has it, for any thread to read and, unless it is read-only, to write.
    pub unsafe fn from_raw(view: *mut sys::sw_view) -> Self {
        // SAFETY: As the caller promises.
        Self(unsafe { Handle::adopt(view) })
    }

    #[inline]
    pub(crate) fn info(&self) -> sys::sw_view_info {
        // SAFETY: Zeros are a value of each field. The view is alive, and the struct has its size.
        unsafe {
            let mut info: sys::sw_view_info = std::mem::zeroed();
            info.struct_size = size_of_val(&info) as u32;
            check(sys::sw_view_describe(self.as_raw(), &mut info)).expect("the view is alive");
            info
        }
    }

    /// While a function is traced, some may be `SW_UNKNOWN_EXTENT`.
    #[inline]
    pub(crate) fn extents(&self) -> &[i64] {
        let info = self.info();
        if info.rank == 0 {
            return &[];
        }
        // SAFETY: The view holds that many extents, and never changes them.
        unsafe { slice::from_raw_parts(info.shape, info.rank as usize) }
    }

    fn known_shape(&self) -> Result<&[usize]> {
        let extents = self.extents();
        if extents.contains(&sys::SW_UNKNOWN_EXTENT) {
            let message = "the array's shape is not known while its function is traced; use extent";
            return Err(Error::new(ErrorKind::InvalidState, message));
        }
        // SAFETY: The two types have the same size, and any bits are a value of both.
        Ok(unsafe { slice::from_raw_parts(extents.as_ptr().cast(), extents.len()) })
    }

    fn read_new<T: Element>(&self, count: usize) -> Result<Vec<T>> {
        // A broadcast array may be far larger than memory, which must not end the process.
        let mut values = Vec::new();
        values.try_reserve_exact(count).map_err(|_| {
            Error::new(ErrorKind::OutOfMemory, format!("the host has no room for {self:?}"))
        })?;
        // SAFETY: There is that room, and a read that succeeds fills it.
        unsafe {
            self.read_raw(values.as_mut_ptr(), count)?;
            make_valid(values.as_mut_ptr(), count);
            values.set_len(count);
        }
        Ok(values)
    }

    /// `data` must have room for `count` values.
    unsafe fn read_raw<T>(&self, data: *mut T, count: usize) -> Result<()> {
        let size = (count * size_of::<T>()) as u64;
        // SAFETY: It refuses any size but the array's, and is done with `data` when it returns.
        unsafe { check(sys::sw_view_read(self.as_raw(), data.cast(), size)) }
    }

    fn expect_dtype(&self, wanted: DType) -> Result<()> {
        let dtype = self.dtype();
        if dtype == wanted {
            return Ok(());
        }
        let message = format!("the array is {dtype}, not {wanted}; convert it with astype");
        Err(Error::new(ErrorKind::WrongType, message))
    }
}

/// It shows no element, and so never waits.
impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array({} {:?} on {:?})", self.dtype(), self.extents(), self.device())
    }
}

/// Beside a zero, the other extents may have a product that wraps around.
fn count_of(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, extent| count.wrapping_mul(*extent))
}

/// To the library any byte but 0 is true, but a `bool` must be 0 or 1. `data` must point to the
/// initialised bytes of `count` values.
unsafe fn make_valid<T: Element>(data: *mut T, count: usize) {
    if T::DTYPE == DType::BOOL {
        // SAFETY: As the caller promises.
        let bytes = unsafe { slice::from_raw_parts_mut(data.cast::<u8>(), count) };
        bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    }
}
