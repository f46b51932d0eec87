"""Compares the public interface with the baseline in abi/baseline/, for `tools/dev abi`.

The interface may gain functions, constants, types, and fields at the end of a struct that starts
with `struct_size`. Any other change is a break. The types are read from a small library that only
refers to each declaration, so the core needs no build with debug information.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
HEADERS = ROOT / "include"
BASELINE = ROOT / "abi/baseline"
TYPES_FILE = "types.abi"

# Macros that change with a release or with the platform.
UNSTABLE = re.compile(r"SW_(VERSION_\w+|API|CALL|EXPORT)")
# It starts with struct_size, but other structs start with it.
EMBEDDED = {"sw_command"}
STRICT = ["-Wall", "-Wextra", "-pedantic-errors", "-Werror", "-fsyntax-only"]


@dataclass(frozen=True)
class Interface:
    lists: dict[str, list[str]]  # for each text file of the baseline, its lines
    types: str  # as abidw describes them

    @classmethod
    def load(cls, folder: Path) -> "Interface":
        lists = {file.name: file.read_text().splitlines() for file in folder.glob("*.txt")}
        return cls(lists, (folder / TYPES_FILE).read_text())

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for name, lines in self.lists.items():
            (folder / name).write_text("".join(f"{line}\n" for line in lines))
        (folder / TYPES_FILE).write_text(self.types)


def output_of(*command: str | Path, source: str = "", cwd: Path | None = None) -> str:
    return subprocess.check_output(command, input=source, cwd=cwd, text=True)


def compile_c(headers: Path, *options: str | Path, source: str, cwd: Path | None = None) -> str:
    """Runs the C compiler on `source`, after all of the headers."""
    files = sorted(headers.glob("stridewise/*.h"))
    includes = "".join(f"#include <stridewise/{file.name}>\n" for file in files)
    command = [os.environ["CC"], "-std=c11", f"-I{headers}", *options, "-xc", "-"]
    return output_of(*command, source=includes + source, cwd=cwd)


def header_faults(headers: Path) -> list[str]:
    """Each header must compile by itself in both languages, and give its functions C linkage."""
    faults = []
    for file in sorted(headers.glob("stridewise/*.h")):
        source = f"#include <stridewise/{file.name}>\n" * 2
        # Declaring a function again with another linkage is an error.
        names = declared_functions(file.read_text())
        again = "".join(f'extern "C" decltype({name}) {name};\n' for name in names)
        for compiler, language, standard, text in [
            (os.environ["CC"], "c", "c99", source),
            (os.environ["CXX"], "c++", "c++11", source + again),
        ]:
            command = [compiler, f"-std={standard}", *STRICT, f"-I{headers}", f"-x{language}", "-"]
            result = subprocess.run(command, input=text, capture_output=True, text=True)
            if result.returncode != 0:
                faults.append(f"{file.name} does not compile as {standard}:\n{result.stderr}")
    return faults


def declared_functions(code: str) -> list[str]:
    code = re.sub(r"/\*.*?\*/", "", code, flags=re.DOTALL)
    return sorted(set(re.findall(r"\b(sw_\w+)\((?!SW_CALL|\s*\*)", code)))


def constants(headers: Path, work: Path) -> list[str]:
    """The value of each constant, and the text of each macro that has parameters."""
    macros = compile_c(headers, "-E", "-dM", source="")
    names = re.findall(r"^#define (SW_\w+) ", macros, re.MULTILINE)
    program = """
        #include <stdio.h>
        static void Text(const char* n, const char* x) { printf("%s \\"%s\\"\\n", n, x); }
        static void Number(const char* n, long double x) { printf("%s %.21Lg\\n", n, x); }
        #define SHOW(x) _Generic(x, char*: Text, default: Number)(#x, x);
        int main(void) {
    """
    program += "".join(f"SHOW({name})\n" for name in names if not UNSTABLE.fullmatch(name)) + "}"
    compile_c(headers, "-o", work / "constants", source=program)
    with_parameters = re.findall(r"^#define (SW_\w+\(.*)$", macros, re.MULTILINE)
    return sorted(output_of(work / "constants").splitlines() + with_parameters)


def describe_types(headers: Path, code: str, work: Path) -> str:
    """Describes a library that has a pointer to each function and type, under a like name."""
    names = sorted(set(re.findall(r"\bsw_\w+", code)) - set(declared_functions(code)))
    tags = set(re.findall(r"\bstruct (sw_\w+)", code))
    source = "".join(f"__typeof__({name})* {name}_;\n" for name in declared_functions(code))
    source += "".join(f"{'struct ' * (name in tags)}{name}* {name}_;\n" for name in names)
    options = ["-shared", "-nostdlib", "-gdwarf-4", "-o", "probe.so"]
    compile_c(headers, *options, source=source, cwd=work)
    # With these, the description holds no path, and an addition leaves the other lines alone.
    plain = ["--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--no-elf-needed"]
    return output_of("abidw", *plain, "--type-id-style", "hash", "probe.so", cwd=work)


def structs_in(types: ElementTree.Element) -> dict[str, ElementTree.Element]:
    return {s.attrib["name"]: s for s in types.iter("class-decl") if "size-in-bits" in s.attrib}


def fields_of(struct: ElementTree.Element) -> list[tuple[str, int]]:
    """Their names and offsets in bytes."""
    return [
        (field[0].attrib["name"], int(field.attrib["layout-offset-in-bits"]) // 8)
        for field in struct.findall("data-member")
    ]


def layouts(types: str) -> list[str]:
    """The offset of each field, and the size of each struct that may not grow."""
    lines = []
    for name, struct in sorted(structs_in(ElementTree.fromstring(types)).items()):
        fields = fields_of(struct)
        lines += [f"{name}.{field} at {offset}" for field, offset in fields]
        if not may_grow(name, struct):
            lines.append(f"{name} has {int(struct.attrib['size-in-bits']) // 8} bytes")
    return lines


def may_grow(name: str, struct: ElementTree.Element) -> bool:
    return name not in EMBEDDED and fields_of(struct)[0][0] in ("struct_size", "header")


def describe(headers: Path) -> Interface:
    code = compile_c(headers, "-E", "-P", source="")
    with tempfile.TemporaryDirectory() as folder:
        types = describe_types(headers, code, Path(folder))
        lists = {
            "exports.txt": [name for name in declared_functions(code) if name != "sw_plugin_entry"],
            "constants.txt": constants(headers, Path(folder)),
            "layouts.txt": layouts(types),
        }
    return Interface(lists, types)


def without_appended_fields(new: str, old: str) -> str:
    """Cuts each struct that may grow back to its old size, so that abidiff need excuse nothing.

    A field that was put into the old padding stays, and is a break: struct_size cannot show it.
    """
    types = ElementTree.fromstring(new)
    old_structs = structs_in(ElementTree.fromstring(old))
    for name, struct in structs_in(types).items():
        if name not in old_structs or not may_grow(name, old_structs[name]):
            continue
        old_size = old_structs[name].attrib["size-in-bits"]
        for field in struct.findall("data-member")[len(fields_of(old_structs[name])) :]:
            if int(field.attrib["layout-offset-in-bits"]) >= int(old_size):
                struct.remove(field)
                struct.set("size-in-bits", old_size)
    return ElementTree.tostring(types, encoding="unicode")


def breaks(new: Interface, old: Interface) -> list[str]:
    found = [
        f"{file}: '{line}' no longer holds"
        for file, lines in sorted(old.lists.items())
        for line in lines
        if line not in new.lists[file]
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old").write_text(old.types)
        Path(folder, "new").write_text(without_appended_fields(new.types, old.types))
        # What abidiff calls harmless, such as a lost const, still breaks callers' source.
        options = ["--no-default-suppression", "--no-added-syms", "--harmless"]
        result = subprocess.run(
            ["abidiff", *options, "old", "new"], cwd=folder, capture_output=True, text=True
        )
    if result.returncode != 0:
        found.append(f"abidiff:\n{result.stdout}{result.stderr}")
    return found


def export_faults(library: Path, expected: list[str]) -> list[str]:
    nm = output_of(os.environ["CC"], "-print-prog-name=nm").strip()
    exports = set(output_of(nm, "--dynamic", "--defined-only", "-j", library).split())
    extra, missing = sorted(exports - set(expected)), sorted(set(expected) - exports)
    return [f"{library.name} exports {name}, which no header declares" for name in extra] + [
        f"{library.name} does not export {name}" for name in missing
    ]


def main(arguments: list[str], headers: Path = HEADERS, baseline: Path = BASELINE) -> int:
    parser = argparse.ArgumentParser(prog="tools/dev abi", usage="%(prog)s [--update]")
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--update", action="store_true", help="record additions in the baseline")
    options = parser.parse_args(arguments)

    faults = header_faults(headers)
    if not faults:
        new = describe(headers)
        # Deleting the baseline is the way to break the interface on purpose.
        old = new if options.update and not baseline.exists() else Interface.load(baseline)
        faults = breaks(new, old)
        faults += export_faults(options.build / "lib/libstridewise.so", new.lists["exports.txt"])
        for plugin in sorted(options.build.glob("lib/stridewise-driver-*.so")):
            faults += export_faults(plugin, ["sw_plugin_entry"])
    if faults:
        print(*faults, "FAILED: the interface may only grow.", sep="\n")
        return 1
    if options.update:
        new.save(baseline)
    elif new.lists != old.lists:
        print("The interface has grown. `tools/dev abi --update` guards the additions too.")
    print("The interface keeps to its baseline.")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
