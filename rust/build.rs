//! Finds libstridewise in `STRIDEWISE_LIB_DIR`, or else in the SDK that this crate lies in.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=STRIDEWISE_LIB_DIR");
    let named = env::var_os("STRIDEWISE_LIB_DIR").map(PathBuf::from);
    let folder = named.unwrap_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("../lib"));
    if !folder.join("libstridewise.so").exists() {
        println!(
            "cargo::error=there is no libstridewise.so in {}; set STRIDEWISE_LIB_DIR to the \
             absolute path of the folder that has it",
            folder.display()
        );
        return Ok(());
    }

    // `cargo run` and `cargo test` load libraries only from search paths within the target folder.
    // The link is to the whole folder, since the library finds its drivers beside itself.
    let link = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("lib");
    if link.is_symlink() {
        fs::remove_file(&link)?;
    }
    std::os::unix::fs::symlink(folder.canonicalize()?, &link)?;
    println!("cargo::rustc-link-search=native={}", link.display());
    Ok(())
}
