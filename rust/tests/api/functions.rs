use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use stridewise::{self as sw, Array, DType, Error, ErrorKind::*, Extent, Program};
use stridewise::{Result, Size, Spec};

use crate::{fails, holds, ramp};

#[test]
fn a_fused_function_traces_once_and_owns_its_body() -> Result<()> {
    let traces = Arc::new(AtomicUsize::new(0));
    let counter = traces.clone();
    let scaled = sw::fuse("scaled", move |[x, factor]| {
        counter.fetch_add(1, Relaxed);
        x.slice(-1) * factor
    })?;
    let x = ramp(&[2, 2]);
    holds(scaled.call((&x, 0.5)), &[2], &[1.0, 1.5]);
    holds(scaled.call((&x, 2.0)), &[2], &[4, 6]);
    assert_eq!((traces.load(Relaxed), format!("{scaled:?}")), (1, "Function(scaled)".into()));
    holds(scaled.call((&x, 3)), &[2], &[6, 9]);
    holds(scaled.call((&x, false)), &[2], &[0, 0]);
    fails(scaled.call((&x, u64::MAX)), WrongType, "value 1 is no array");
    fails(scaled.call(&x), WrongType, "takes 2 arguments, not 1");

    let outer = sw::fuse("outer", move |[x]| scaled.call((x, 10.0))? + 1)?;
    holds(outer.call(&x), &[2], &[21, 31]);
    assert_eq!(Arc::strong_count(&traces), 2);
    drop(outer);
    assert_eq!(Arc::strong_count(&traces), 1);
    Ok(())
}

#[test]
fn arguments_and_results_are_flattened() -> Result<()> {
    let rotate = sw::fuse_variadic("rotate", |all| Ok((&all[1] + 0, [&all[2] + 0, &all[0] + 0])))?;
    let rest = vec![sw::full((), 2)?, sw::full((), 3)?];
    holds(sw::stack(rotate.call_all((sw::full((), 1), &rest))?), &[3], &[2, 3, 1]);
    fails(rotate.call((&rest[0], &rest)), WrongType, "3 results; use call_all");
    assert!(sw::fuse("clear", |[x]| x.assign(0))?.call_all(&rest[0])?.is_empty());
    holds(&rest[0], &[], &[0]);
    Ok(())
}

#[test]
fn a_bodys_error_or_panic_reaches_the_caller() -> Result<()> {
    let x = ramp(&[2]);
    let refusing = sw::fuse("refusing", |[_]| Err::<(), _>(Error::new(Unsupported, "mi\0ne")))?;
    fails(refusing.call(&x), Unsupported, "mi\\0ne");
    fails(sw::fuse("peek", |[x]| x.to_vec::<i64>())?.call(&x), InvalidState, "read");

    let inner = sw::fuse("inner", |[_]| -> Result<Array> { std::panic::panic_any(7) })?;
    let outer = |[x]: [Array; 1]| inner.call(x);
    let export = || Program::export("outer", &[Spec::float("x")], "cpu", outer);
    assert_eq!(catch_unwind(AssertUnwindSafe(export)).unwrap_err().downcast_ref(), Some(&7));
    fails(refusing.call(&x), Unsupported, "mi");
    holds(&x + 1, &[2], &[1, 2]);
    Ok(())
}

#[test]
fn a_placeholder_that_escapes_is_refused() -> Result<()> {
    static KEPT: Mutex<Option<Array>> = Mutex::new(None);
    let keep = sw::fuse("keep", |[x]| Ok(KEPT.lock().unwrap().insert(x).clone()))?;
    keep.call(ramp(&[2]))?;
    drop(keep);
    let kept = KEPT.lock().unwrap().take().unwrap();
    assert_eq!(kept.shape(), [2]);
    fails(kept.to_vec::<i64>(), InvalidState, "");
    fails(&kept + 1, InvalidState, "");
    fails(kept.to_dlpack(), InvalidState, "");
    fails(sw::fuse("other", move |[x]| x + &kept)?.call(1.0), InvalidState, "");
    Ok(())
}

#[test]
fn results_that_are_numbers_become_arrays() -> Result<()> {
    let specs = [Spec::array("x", DType::INT64, "n")];
    let program = Program::export("numbers", &specs, "cpu", |[x]| {
        let n = x.extent(0)?;
        Ok((sw::greater(&n, 2), sw::divide(&n, 2), n, 7))
    })?;
    holds(sw::stack(program.call_all(ramp(&[3]))?), &[4], &[1.0, 1.5, 3.0, 7.0]);
    assert_eq!(sw::fuse("constant", |[]| Ok(2.5))?.call(())?.item::<f64>()?, 2.5);
    Ok(())
}

#[test]
fn a_program_runs_at_any_size() -> Result<()> {
    let table = ramp(&[10]);
    let specs =
        [Spec::array("x", DType::INT64, ("n", 2)), Spec::integer("skip"), Spec::float("rate")];
    let program = Program::export("mix", &specs, table.device(), |[x, skip, rate]| {
        let n = &x.extent(0)?;
        assert_eq!((n.value(), x.extent(1)?.value()), (None, Some(2)));
        let sum = (&x + 1)?;
        assert_eq!((sum.extent(0)?.value(), sum.extent(-1)?.value()), (None, Some(2)));
        assert!(catch_unwind(|| x.size()).is_err());
        fails(x.to_vec::<i64>(), InvalidState, "use extent");
        fails(Size::try_from(rate.clone()), WrongType, "no integer");
        let flat = sw::reshape(&x, ((n * 2usize)?, 1))?.slice((Size::try_from(skip)?.., 0))?;
        let window = table.slice((n / 2)?..(n + 1)?)?;
        Ok((flat * rate, (window + x.slice((-1, 0)))? + table.slice((n % 2)?)? * n))
    })?;
    let results = program.call_all((ramp(&[3, 2]), 4, 0.5))?;
    holds(&results[0], &[2], &[2.0, 2.5]);
    holds(&results[1], &[3], &[8, 9, 10]);
    holds(&program.call_all((ramp(&[2, 2]), 0, 1.0))?[1], &[2], &[3, 4]);
    assert_eq!(program.parameters()?, specs);
    fails(program.call_all((sw::ones([3, 2]), 0, 1.0)), WrongType, "dtype float64");
    fails(program.call_all((ramp(&[3, 3]), 0, 1.0)), InvalidArgument, "shape (3, 3)");

    let specs = [Spec::array("x", DType::INT64, "n")];
    let twice = Program::export("twice", &specs, "cpu", |[x]| sw::concat([&x, &x]))?;
    assert_eq!(twice.results()?[0].shape, Some(vec![Extent::from("2*n")]));
    Ok(())
}
