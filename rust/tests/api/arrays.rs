use stridewise::{self as sw, Array, Complex, DType, Device, Element, Ellipsis, NewAxis};
use stridewise::{ErrorKind::*, Result, step};

use crate::{fails, holds, ramp};

#[test]
fn the_element_type_gives_the_dtype() -> Result<()> {
    fn round_trip<T: Element + PartialEq>(name: &str, value: T) -> Result<()> {
        let x = Array::from_slice(&[], &[value], "local-sync")?;
        assert_eq!((x.dtype().to_string(), x.dtype()), (name.into(), name.parse()?));
        assert!(x.item::<T>()? == value && x.to_vec::<T>()? == [value], "{name}");
        Ok(())
    }
    round_trip("bool", true)?;
    round_trip("int8", -1i8)?;
    round_trip("int16", -1i16)?;
    round_trip("int32", -1i32)?;
    round_trip("int64", -1i64)?;
    round_trip("uint8", 1u8)?;
    round_trip("uint16", 1u16)?;
    round_trip("uint32", 1u32)?;
    round_trip("uint64", u64::MAX)?;
    round_trip("float32", 0.1f32)?;
    round_trip("float64", 0.1)?;
    round_trip("complex64", Complex { re: 1f32, im: 2.0 })?;
    round_trip("complex128", Complex { re: 1.0, im: 2.0 })
}

#[test]
fn an_array_describes_itself_and_moves() -> Result<()> {
    let x = ramp(&[2, 3]).to_device("local-sync")?;
    assert_eq!((x.rank(), x.size(), x.extent(-1)?.value()), (2, 6, Some(3)));
    assert_eq!(format!("{x:?}"), "Array(int64 [2, 3] on local-sync:0)");
    assert_ne!(x.device(), Device::get_default()?);
    x.device().synchronize()?;
    let mut column = [0i64; 2];
    x.slice((.., 1))?.read_into(&mut column)?;
    assert_eq!(column, [1, 4]);
    assert!(Array::from_slice::<f32>(&[0, 3], &[], "cpu")?.to_vec::<f32>()?.is_empty());
    Ok(())
}

#[test]
fn other_dtypes_pass_as_bytes() -> Result<()> {
    let half = Array::from_bytes(&[1], DType::FLOAT16, &0x3C00u16.to_ne_bytes(), "cpu")?;
    assert_eq!((&half * -2)?.to_bytes()?, 0xC000u16.to_ne_bytes());
    Ok(())
}

#[test]
fn any_byte_becomes_a_valid_bool() -> Result<()> {
    let flags = Array::from_bytes(&[3], DType::BOOL, &[0, 2, 255], "cpu")?;
    let mut read = [true; 3];
    flags.read_into(&mut read)?;
    for values in [&flags.to_vec::<bool>()?[..], &read] {
        // SAFETY: A bool is one byte.
        assert_eq!(unsafe { *values.as_ptr().cast::<[u8; 3]>() }, [0, 1, 1]);
    }
    Ok(())
}

#[test]
fn bad_input_is_an_error() -> Result<()> {
    let x = ramp(&[4]);
    fails(Array::from_slice(&[3], &[1f32, 2.0], "cpu"), InvalidArgument, "12 bytes, not 8");
    fails(Array::from_slice(&[1; 33], &[1], "cpu"), InvalidArgument, "rank 33");
    fails(Array::from_slice(&[usize::MAX], &[1], "cpu"), Overflow, "does not fit");
    fails(x.to_vec::<f64>(), WrongType, "int64, not float64");
    fails(x.read_into(&mut [0i64; 3]), InvalidArgument, "32 bytes, not 24");
    fails(x.item::<i64>(), InvalidArgument, "4 elements");
    fails(x.extent(-2), OutOfRange, "axis -2");
    fails(x.to_device("abacus"), NotFound, "abacus");
    fails(x.to_device("cpu\0x"), InvalidArgument, "zero byte");
    fails(sw::configure("num_threads", "many"), InvalidArgument, "many");
    let vast = sw::broadcast_to(&x, [1i64 << 55, 4])?;
    fails(vast.to_vec::<i64>(), OutOfMemory, "no room");
    fails(sw::imag(&x)?.slice(0)?.assign(0), ReadOnly, "read-only");
    Ok(())
}

#[test]
fn slicing_is_numpys() {
    let x = ramp(&[2, 3, 4]);
    holds(x.slice((1, -1)), &[4], &[20, 21, 22, 23]);
    holds(x.slice((0usize, 1.., step(..-1, 2))), &[2, 2], &[4, 6, 8, 10]);
    holds(x.slice((step(.., -1), Ellipsis, 1)), &[2, 3], &[13, 17, 21, 1, 5, 9]);
    holds(x.slice((NewAxis, 1, Ellipsis, 0, NewAxis)), &[1, 3, 1], &[12, 16, 20]);
    holds(x.slice((0, 1..-1, 2..usize::MAX)), &[1, 2], &[6, 7]);
    holds::<i32>(x.slice((5..9, 2)), &[0, 4], &[]);
    holds(x.slice(vec![-1; 3]), &[], &[23]);
    fails(x.slice(2), OutOfRange, "index 2 is outside");
    fails(x.slice([0, -4]), OutOfRange, "index -4 is outside");
    fails(x.slice(usize::MAX), OutOfRange, "is outside");
    fails(x.slice([0; 4]), OutOfRange, "4 for an array of rank 3");
    fails(x.slice((Ellipsis, Ellipsis)), InvalidArgument, "one ellipsis");
    fails(x.slice(step(.., 0)), InvalidArgument, "step");
}

#[test]
fn a_view_shares_and_outlives_its_array() -> Result<()> {
    let x = sw::zeros([2, 2])?;
    let row = x.slice(1)?;
    x.slice((.., 0))?.assign(7)?;
    sw::add_with(&row, 1).out(&row).call()?;
    holds(x, &[2, 2], &[7, 0, 8, 1]);
    holds(row, &[2], &[8, 1]);
    Ok(())
}
