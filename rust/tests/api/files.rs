use std::fs;
use std::path::Path;

use stridewise::{self as sw, DType, ErrorKind::*, Member, Members, Program};
use stridewise::{Result, SaveOptions, Spec};

use crate::{fails, holds, ramp};

const FOLDER: &str = env!("CARGO_TARGET_TMPDIR");

#[test]
fn arrays_are_kept() -> Result<()> {
    let path = |name| Path::new(FOLDER).join(name);
    sw::save(path("w.npy"), ramp(&[2]))?;
    holds(sw::load(path("w.npy"), "cpu")?.array(), &[2], &[0, 1]);
    // SAFETY: Nothing changes the file.
    holds(unsafe { sw::load_mapped(path("w.npy"), "cpu") }?.array(), &[2], &[0, 1]);

    let (members, options) = ([("z", sw::zeros(10_000)?)], SaveOptions::default().compressed());
    sw::save_with(path("z.npz"), members, &options)?;
    assert!(fs::metadata(path("z.npz")).unwrap().len() < 1000);
    assert_eq!(sw::load(path("z.npz"), "cpu")?.array_named("z")?.shape(), [10_000]);

    fails(sw::load(path("missing.npy"), "cpu"), Io, "missing.npy");
    fails(sw::load(path("w.npy\0"), "cpu"), InvalidArgument, "zero byte");
    fails(
        sw::save(path("w.npz"), [("x", Member::Unreadable("pickled".into()))]),
        WrongType,
        "pick",
    );
    Ok(())
}

#[test]
fn programs_and_metadata_are_kept() -> Result<()> {
    let (path, w) = (Path::new(FOLDER).join("both.stridewise"), ramp(&[2]));
    let mut members = Members::from([("w", &w)]);
    let specs = [Spec::array("x", DType::INT64, 2)];
    members.add("add", Program::export("add", &specs, w.device(), |[x]| x + &w)?);
    sw::save_with(&path, &members, &SaveOptions::default().metadata("step", "7"))?;
    assert_eq!(sw::load_metadata(&path)?, [("step".into(), "7".into())].into());

    let loaded = sw::load(&path, "local-sync")?;
    assert!(loaded.iter().map(|(name, _)| name).eq(["w", "add"]));
    assert_eq!(loaded.array_named("w")?.device().name(), "local-sync:0");
    holds(loaded.program_named("add")?.call(loaded.array_named("w")), &[2], &[0, 2]);
    fails(loaded.array_named("b"), NotFound, r#"has 2: ["w", "add"]"#);
    fails(loaded.program(), InvalidArgument, "name one");
    fails(loaded.program_named("w"), WrongType, "'w' is an array");
    Ok(())
}
