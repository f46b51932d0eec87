use std::thread;

use stridewise::{self as sw, Array, ErrorKind::OutOfRange, Result};

use crate::{holds, ramp};

#[test]
fn threads_share_arrays_and_functions() -> Result<()> {
    fn is_shared<T: Send + Sync>() {}
    is_shared::<(sw::Device, sw::Error, sw::Members, sw::Program, sw::Size)>();

    let (x, twice) = (&ramp(&[4, 2]), &sw::fuse("twice", |[row]| row * 2)?);
    thread::scope(|scope| {
        for i in 0..4 {
            let step = move |_| x.slice(i)?.assign(twice.call(x.slice(i)));
            scope.spawn(move || (0..5).try_for_each(step).unwrap());
        }
    });
    holds(x, &[4, 2], &[0, 32, 64, 96, 128, 160, 192, 224]);
    Ok(())
}

#[test]
fn a_thread_may_call_ops_as_it_ends() {
    struct LastWords(Array);
    impl Drop for LastWords {
        fn drop(&mut self) {
            self.0.assign(sw::sum_with(ramp(&[2, 2])).axis([0, 1]).call()).unwrap();
        }
    }
    thread_local! {
        static LAST_WORDS: std::cell::OnceCell<LastWords> = const { std::cell::OnceCell::new() };
    }
    let total = sw::zeros(()).unwrap();
    let words = LastWords(total.clone());
    // It is set before the crate has its own lists, and so is dropped after them.
    let thread = thread::spawn(|| (LAST_WORDS.with(|cell| cell.set(words).is_ok()), ramp(&[1])));
    assert!(thread.join().unwrap().0);
    holds(total, &[], &[6]);
}

/// `Array` is `Sync` only because a write that races with a call cannot lead that call astray.
#[test]
fn a_racing_write_only_changes_values() -> Result<()> {
    const COUNT: usize = 1 << 16;
    let (table, x) = (ramp(&[COUNT]), ramp(&[COUNT]));
    let read = |_| -> Result<()> {
        assert!(sw::nonzero(&x)?[0].size() <= COUNT && sw::unique_values(&x)?.size() <= COUNT);
        assert_eq!(sw::argsort(&x)?.size(), COUNT);
        match sw::take(&table, &x) {
            Ok(taken) => assert!(sw::max(taken)?.item::<i64>()? < COUNT as i64),
            Err(error) => assert_eq!(error.kind(), OutOfRange),
        }
        Ok(())
    };
    thread::scope(|scope| {
        let reader = scope.spawn(|| (0..20).try_for_each(read));
        while !reader.is_finished() {
            [0, 1i64 << 40].iter().try_for_each(|value| x.assign(value).and(x.assign(&table)))?;
        }
        reader.join().unwrap()
    })
}
