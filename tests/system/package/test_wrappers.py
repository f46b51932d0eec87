"""The SDK's C++ and Rust wrappers, used as their pages say."""

import os
import re
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
CHECKED = {"STRIDEWISE_VALIDATE": "1"}


def examples(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def with_fragments(page, language, main):
    """The page's first example, with each of the others as a block at the start of its main."""
    program, *fragments = examples(page, language)
    assert len(program.splitlines()) < 15
    assert fragments
    before, after = program.split(main)
    return before + main + "".join(f"\n{{\n{text}}}\n" for text in fragments) + after


@pytest.fixture(scope="module")
def shell(run):
    """Runs a script, which may print no finding of validation."""

    def shell(script, **variables):
        output = run("bash", "-ec", f"exec 2>&1\n{script}", **variables)
        assert "stridewise: validation" not in output
        return output

    return shell


@pytest.fixture(scope="module")
def home(run, wheel, tmp_path_factory):
    """The folder in which commands run, with the pages' model."""
    package = tmp_path_factory.mktemp("package")
    zipfile.ZipFile(wheel).extractall(package)
    run(sys.executable, "-c", *examples("cpp.md", "python"), PYTHONPATH=package)
    return Path(run("pwd").strip())


@pytest.fixture(scope="module")
def cargo(shell, home):
    """Runs cargo. Its linker is the system's, and any warning is an error."""
    settings = {
        "PATH": f"{os.environ['STRIDEWISE_TEST_RUST']}:/usr/bin:/bin",
        "CARGO_TARGET_DIR": home / "target",
        "CARGO_INCREMENTAL": "0",
        "CARGO_NET_OFFLINE": "true",
        "RUSTFLAGS": "-Dwarnings",
        "RUSTDOCFLAGS": "-Dwarnings",
    }
    return lambda command, **variables: shell(f"cargo {command}", **settings | variables)


def test_the_cpp_page(sdk, home, shell):
    program = with_fragments("cpp.md", "cpp", "int main() {")
    (home / "main.cc").write_text("#include <cassert>\n" + program)
    (command,) = examples("cpp.md", "sh")
    strict = "c++ -Wall -Wextra -Wconversion -Wshadow=local -pedantic-errors -Werror"
    assert shell(command.replace("c++", strict, 1), SDK=sdk, **CHECKED) == "4 5 "


def test_the_rust_page(sdk, home, cargo, run):
    (dependencies,) = examples("rust.md", "toml")
    manifest = '[package]\nname = "page"\nedition = "2024"\n' + dependencies
    (home / "Cargo.toml").write_text(manifest.replace("$SDK", str(sdk)))
    (home / "src").mkdir()
    (home / "src/main.rs").write_text(with_fragments("rust.md", "rust", "sw::Result<()> {"))
    assert cargo("run --quiet", **CHECKED) == "[4.0, 5.0]\n"
    assert run(home / "target/debug/page", LD_LIBRARY_PATH=sdk / "lib") == "[4.0, 5.0]\n"


def test_the_crate_passes_its_tests(sdk, cargo):
    manifest = f"--locked --manifest-path {sdk}/rust/Cargo.toml"
    assert re.search(r"\d\d passed", cargo(f"test {manifest}"))
    assert re.search(r"\d\d passed", cargo(f"test {manifest} --test api", **CHECKED))


@pytest.mark.parametrize("check", ["fmt --check", "clippy --all-targets", "doc"])
def test_the_crate_is_clean(sdk, cargo, check):
    cargo(f"{check} --manifest-path {sdk}/rust/Cargo.toml")


def test_the_crate_says_how_to_find_the_library(sdk, cargo):
    command = f"check --manifest-path {sdk}/rust/Cargo.toml || true"
    assert "no libstridewise.so in /nowhere" in cargo(command, STRIDEWISE_LIB_DIR="/nowhere")


def test_rust_sees_the_constants_and_layouts_that_a_c_compiler_does(sdk, cargo, tmp_path):
    module = (sdk / "rust/src/sys.rs").read_text()
    declared = set(re.findall(r"pub (?:const|struct) (\w+)(?::| \{)", module))
    claims = {
        r"(SW_\w+) (-?\d+)": "{0} as i128 == {1}",
        r"(sw_\w+)\.(\w+) at (\d+)": "std::mem::offset_of!({0}, r#{1}) == {2}",
        r"(sw_\w+) has (\d+) bytes": "size_of::<{0}>() == {1}",
    }
    baseline = "".join(file.read_text() for file in ROOT.glob("abi/baseline/*.txt"))
    for pattern, claim in claims.items():
        facts = re.findall(f"^{pattern}$", baseline, re.MULTILINE)
        checks = [claim.format(*fact) for fact in facts if fact[0] in declared]
        assert checks
        module += "".join(f"const _: () = assert!({check});\n" for check in checks)
    (tmp_path / "lib.rs").write_text(module)
    manifest = '[package]\nname = "sys"\nedition = "2024"\n[lib]\npath = "lib.rs"\n'
    (tmp_path / "Cargo.toml").write_text(manifest)
    cargo(f"check --manifest-path {tmp_path}/Cargo.toml")
