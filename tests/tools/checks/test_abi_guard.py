"""The interface keeps to its baseline; and the guard passes additions, but nothing else."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[3] / "tools/checks"))
import abi_guard

END = "#ifdef __cplusplus\n}"
TABLE_END = "} sw_driver_table;"


@pytest.fixture
def edit(tmp_path):
    """Replaces text in a copy of the headers, and gives that copy."""
    headers = shutil.copytree(abi_guard.HEADERS, tmp_path / "include")

    def replace(header, old, new):
        file = headers / "stridewise" / header
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))
        return headers

    return replace


@pytest.fixture(scope="module")
def today():
    return abi_guard.describe(abi_guard.HEADERS)


def test_abi_keeps_to_its_baseline(build, capsys):
    assert abi_guard.main([str(build)]) == 0, capsys.readouterr().out


def test_abi_baseline_holds_no_path():
    assert "='/" not in abi_guard.Interface.load(abi_guard.BASELINE).types


ADDITIONS = {
    "function": ("list.h", END, "SW_API void SW_CALL sw_list_new(sw_list* list);\n" + END),
    "field": ("buffer.h", "} sw_buffer_info;", "uint32_t added;\n} sw_buffer_info;"),
    "command field": ("plugin.h", "} sw_copy_command;", "uint64_t added;\n} sw_copy_command;"),
    "table entry": ("plugin.h", TABLE_END, "void(SW_CALL* added)(void* self);\n" + TABLE_END),
    "constant": ("base.h", END, "#define SW_ADDED 14\n" + END),
    "struct": (
        "base.h",
        END,
        "typedef struct sw_added { uint32_t struct_size; } sw_added;\n" + END,
    ),
}


@pytest.mark.parametrize("name", ADDITIONS)
def test_abi_may_gain(edit, today, name):
    grown = abi_guard.describe(edit(*ADDITIONS[name]))
    assert abi_guard.breaks(grown, today) == []
    assert abi_guard.breaks(today, grown) != []  # Once recorded, it cannot go again.


BREAKS = {
    "renamed function": ("list.h", "sw_list_resize(", "sw_list_grow(", "'sw_list_resize' no"),
    "wider parameter": ("view.h", "int32_t axis,", "int64_t axis,", "sw_view_slice"),
    "parameter's sign": ("list.h", "list, int64_t size", "list, uint64_t size", "sw_list_resize"),
    "added parameter": ("base.h", "sw_version(void)", "sw_version(int32_t x)", "sw_version"),
    "lost const": ("list.h", "sw_list_size(const ", "sw_list_size(", "sw_list_size"),
    "other handle": ("queue.h", "create(sw_device*", "create(sw_buffer*", "sw_queue_create"),
    "return type": ("base.h", "void SW_CALL sw_retain", "int32_t SW_CALL sw_retain", "sw_retain"),
    "typedef": ("base.h", "int32_t sw_kind;", "uint32_t sw_kind;", "sw_kind"),
    "inserted field": ("buffer.h", "  uint64_t size;", "uint64_t x, size;", ".size at 8' no"),
    "swapped fields": (
        "view.h",
        "const int64_t* shape;\n  const int64_t* strides;",
        "const int64_t *strides, *shape;",
        "sw_view_info.shape at 16' no",
    ),
    "field's type": ("view.h", "  int32_t rank;", "  float rank;", "rank"),
    "last field removed": ("plugin.h", "  uint64_t cost;", "", "cost at"),
    "array element grows": ("plugin.h", "} sw_binding;", "uint64_t x; } sw_binding;", "32 bytes"),
    "padding filled": ("plugin.h", "} sw_binding;", "uint32_t x; } sw_binding;", "sw_binding"),
    "command header grows": ("plugin.h", "} sw_command;", "uint32_t x; } sw_command;", "12 bytes"),
    "entry's parameter": ("plugin.h", "uint32_t command_count", "uint64_t count", "queue_submit"),
    "callback": ("base.h", "sw_deleter)(void* user_data)", "sw_deleter)(void)", "sw_deleter"),
    "constant's value": ("base.h", "SW_TIMEOUT 11", "SW_TIMEOUT 14", "'SW_TIMEOUT 11' no"),
    "removed constant": ("view.h", "#define SW_MAX_RANK 32", "", "SW_MAX_RANK"),
    "format's name": ("plugin.h", "opencl-c-v1", "opencl-c-v2", "opencl-c-v1"),
    "macro": ("base.h", "((dtype) >> 16)", "((dtype) >> 8)", "SW_DTYPE_CODE"),
}


@pytest.mark.parametrize("name", BREAKS)
def test_abi_breaks_with(edit, today, name):
    """An addition to the same table must not hide the break."""
    *change, complaint = BREAKS[name]
    edit(*ADDITIONS["table entry"])
    assert complaint in "\n".join(abi_guard.breaks(abi_guard.describe(edit(*change)), today))


@pytest.mark.parametrize(
    ("header", "old", "new", "standard"),
    [
        ("queue.h", '#include "stridewise/base.h"', "", "c99"),
        ("queue.h", END, "extern _Atomic int x;\n" + END, "c99"),
        ("queue.h", "sw_device* device", "sw_device* new", "c++11"),
        ("queue.h", 'extern "C"', 'extern "C++"', "c++11"),
    ],
)
def test_abi_headers_must_compile_alone(edit, header, old, new, standard):
    faults = abi_guard.header_faults(edit(header, old, new))
    assert any(fault.startswith(f"{header} does not compile as {standard}") for fault in faults)


def test_abi_exports_must_be_those_declared(tmp_path):
    library = tmp_path / "lib.so"
    command = [os.environ["CC"], "-shared", "-nostdlib", "-o", library, "-xc", "-"]
    subprocess.run(command, input=b"void sw_kept(void) {} void Leaked(void) {}", check=True)
    assert abi_guard.export_faults(library, ["sw_kept", "sw_lost"]) == [
        "lib.so exports Leaked, which no header declares",
        "lib.so does not export sw_lost",
    ]


def test_abi_update_records_additions_and_refuses_breaks(edit, build, tmp_path):
    baseline = shutil.copytree(abi_guard.BASELINE, tmp_path / "baseline")
    assert abi_guard.main([str(build), "--update"], edit(*ADDITIONS["constant"]), baseline) == 0
    broken = edit("base.h", "SW_ADDED 14", "SW_ADDED 15")
    assert abi_guard.main([str(build), "--update"], broken, baseline) == 1
    assert "SW_ADDED 14\n" in (baseline / "constants.txt").read_text()
