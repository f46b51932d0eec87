"""`stridewise check` must catch each fault of faulty_driver.cc, with the check that is meant to."""

import os
import re
import sys

import pytest

import stridewise as sw


def verdicts(result):
    """The verdict and the cause for each check's name."""
    lines = re.findall(r"^  (ok|skip|FAIL) +([\w.]+)(?:: (.*))?$", result.stdout, re.MULTILINE)
    return {name: (verdict, cause) for verdict, name, cause in lines}


@pytest.fixture
def check(stridewise, build):
    def run(fault, *options, device="faulty:0", **variables):
        plugins = build / "tests/plugins"
        variables |= {"STRIDEWISE_PLUGIN_PATH": plugins, "TEST_DRIVER_FAULT": fault}
        return stridewise("check", device, *options, **variables)

    return run


WRONG_BYTE = r"byte \d+ of \d+ is \d+, not \d+"
WRONG_ELEMENT = r"element \d+ of \d+ is \S+, not \S+"

# The fault, the check that catches it with this cause, and a related check that must still pass.
FAULTS = [
    ("dropped_barrier", "ordering.barriers", WRONG_BYTE, "ordering.batches"),
    ("unordered_batches", "ordering.batches", WRONG_BYTE, "ordering.barriers"),
    ("ignored_source_offset", "copy.offsets", "from offset 256 to offset 0", "ops.add"),
    ("ignored_target_offset", "copy.offsets", "from offset 0 to offset 512", "ops.add"),
    ("ignored_binding_offset", "kernels.binding_offsets", WRONG_ELEMENT, "copy.offsets"),
    ("offsets_of_32_bits", "memory.far_offsets", WRONG_BYTE, "copy.offsets"),
    ("bindings_of_32_bits", "memory.far_kernels", WRONG_ELEMENT, "memory.far_offsets"),
    ("copies_whole_words", "copy.sub_word", "copying 1 bytes.*: byte 1 of", "copy.offsets"),
    ("early_signal", "semaphores.signal_after_work", "signalled as ended", "ordering.barriers"),
    ("early_signal", "semaphores.polling", "reported as ended", "ops.add"),
    ("shared_constants", "kernels.constants", "adding 0.5: element", "ops.add"),
    ("dropped_workgroup", "ops.cosh", "cosh of float32: element 0 ", "copy.offsets"),
    ("bound_to_thread", "threads.allocation", "this thread has no context", "ops.add"),
    ("wrong_failure_code", "failures.largest_allocation", "status 13, not 8", "ops.add"),
    ("any_kind", "optional.unknown_handles", "asking a queue", "optional.times"),
    ("forgotten_times", "optional.times", "no record of that batch", "optional.unknown_handles"),
    ("ignored_entry_offset", "optional.replay", "call 1 of a chain in", "ops.add"),
    ("ignored_part_offset", "optional.replay", WRONG_ELEMENT, "ops.add"),
    ("stale_values", "optional.replay", WRONG_ELEMENT, "kernels.constants"),
    ("dropped_recorded_barrier", "optional.replay", WRONG_ELEMENT, "ordering.barriers"),
    ("tf32_products", "offload.matmul", "float32, row-major: array 0: element", "ops.matmul"),
    ("ignored_gaps", "offload.matmul", "with gaps: array 0", "ops.matmul"),
    ("overwritten_input", "offload.matmul", "row-major: array 1: element 0 ", "ops.matmul"),
    ("ignored_dilation", "offload.convolution", "strided and dilated", "ops.add"),
    ("ignored_scale", "offload.attention", WRONG_ELEMENT, "ops.attention"),
    ("useless_binaries", "process.saved_kernels", "loaded 0 and compiled 1", "ops.add"),
    ("build_failure", "ops.add", "the compiler said no", "semaphores.timeouts"),
    # The checks after these two go on in a new process.
    ("crash", "ops.add", "the process crashed: Killed", "semaphores.timeouts"),
    ("quiet_exit", "ops.add", "the process exited with code 0", "semaphores.timeouts"),
]
# These also misplace the copies that read guard bytes, so validation would blame sound buffers.
SPOIL_GUARDS = {"ignored_source_offset", "offsets_of_32_bits"}
# Validation lends no block to a temporary, so the case has no part whose offset could be ignored.
NEED_PLAIN_BLOCKS = {"ignored_part_offset"}


@pytest.mark.parametrize(("fault", "catcher", "cause", "bystander"), FAULTS, ids=lambda x: x[:22])
def test_conformance_catches(check, fault, catcher, cause, bystander):
    settings = {"STRIDEWISE_VALIDATE": 0} if fault in SPOIL_GUARDS | NEED_PLAIN_BLOCKS else {}
    result = check(fault, "--only", f"{catcher},{bystander}", **settings)
    found = verdicts(result)
    assert found[catcher][0] == "FAIL"
    assert re.search(cause, found[catcher][1])
    assert found[bystander] == ("ok", "")
    assert result.stdout.endswith("faulty:0: 1 passed, 1 failed, 0 skipped\n")
    assert result.returncode == 1


def test_conformance_fails_for_what_validation_only_logs(check):
    result = check("overrun_workspace", "--only", "offload.matmul", STRIDEWISE_VALIDATE=1)
    verdict, cause = verdicts(result)["offload.matmul"]
    assert (verdict, result.returncode) == ("FAIL", 1)
    assert "written past its end" in cause


def test_conformance_reports_a_lost_device_in_every_check(check):
    result = check("device_lost", "--only", "copy,ordering,semaphores,threads")
    assert len(verdicts(result)) > 10
    for verdict, cause in verdicts(result).values():
        assert verdict == "FAIL"
        assert "the device fell off the bus" in cause
    assert result.returncode == 1


@pytest.mark.parametrize(
    ("fault", "only", "catcher", "summary"),
    [
        ("hang", "ops.abs,ops.add", "ops.abs", "1 failed, 0 skipped, 1 not run"),
        ("idle_until_awaited", "semaphores.polling", "semaphores.polling", "1 failed, 0 skipped"),
        ("hang_at_exit", "ops.abs", "ops.abs", "1 failed, 0 skipped"),
    ],
)
def test_conformance_outlives_a_hang(check, fault, only, catcher, summary):
    result = check(fault, "--only", only, "--timeout", "2")
    assert verdicts(result) == {catcher: ("FAIL", "no answer within 2 s (see --timeout)")}
    assert result.stdout.endswith(f"0 passed, {summary}\n")
    assert result.returncode == 1


def test_conformance_outlives_a_hang_at_the_start(check):
    result = check("hang_at_start", "--timeout", "1")
    assert "cannot start faulty:0: no answer within 1 s" in result.stderr
    assert result.returncode == 1


def test_conformance_runs_every_op(stridewise):
    found = verdicts(stridewise("check", "local-sync", "--only", "ops."))
    assert found == {f"ops.{name}": ("ok", "") for name in sw._core._ops}


def test_conformance_fails_for_an_op_without_a_case(stridewise, build):
    result = stridewise(
        "check", "local-sync", "--only", "ops.", LD_PRELOAD=build / "tests/plugins/new_op.so"
    )
    assert verdicts(result) == {"ops.brand_new": ("FAIL", "the suite has no case for this op")}
    assert result.returncode == 1


def test_conformance_skips_only_what_a_device_lacks(check):
    result = check("", "--only", "types,failures.missing_types", device="faulty:1")
    found = verdicts(result)
    passed = {name for name, (verdict, _) in found.items() if verdict == "ok"}
    assert passed == {"types.int32", "types.uint32", "types.float32", "failures.missing_types"}
    assert found["types.float64"] == ("skip", "the device has no float64")
    assert result.returncode == 0


def test_conformance_skips_saved_kernels_only_if_none_are_saved(check):
    name = "process.saved_kernels"
    assert verdicts(check("", "--only", name)) == {name: ("skip", "the driver saves no binaries")}
    runtimes = {key: os.environ[key] for key in ("OCL_ICD_VENDORS", "ZE_ENABLE_ALT_DRIVERS")}
    for device in ("opencl", "level-zero"):
        result = check("", "--only", name, device=device, **runtimes)
        assert verdicts(result) == {name: ("ok", "")}


def test_conformance_keeps_only_the_kernels_of_ops(check, tmp_path):
    def kept(names):
        runtime = {"OCL_ICD_VENDORS": os.environ["OCL_ICD_VENDORS"]}
        result = check("", "--only", names, "--ops-cache", tmp_path, device="opencl", **runtime)
        assert result.returncode == 0, result.stdout
        return {path: path.stat().st_ino for path in tmp_path.rglob("*") if path.is_file()}

    first = kept("ops.logical_not")
    assert first
    assert kept("ops.logical_not,fill.uint8") == first


def test_conformance_does_not_fill_its_huge_allocations_under_validation(stridewise, build):
    # A child of this process would start with this process's peak.
    script = """if True:
        import resource, subprocess, sys
        subprocess.run(sys.argv[1:], check=True)
        print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
    """
    command = [build / "bin/stridewise", "check", "local-sync", "--only", "memory"]
    result = stridewise("-c", script, *command, program=sys.executable, STRIDEWISE_VALIDATE=1)
    assert int(result.stdout.split()[-1]) * 1024 < 2**30


def test_conformance_of_a_driver_covers_all_its_devices(check):
    result = check("ignored_target_offset", "--only", "copy.offsets", device="faulty")
    assert re.findall(r"^(\S+): 0 passed, 1 failed", result.stdout, re.MULTILINE) == [
        "faulty:0",
        "faulty:1",
    ]


def test_conformance_takes_a_kind_of_device(stridewise):
    result = stridewise("check", "cpu", "--only", "copy.offsets")
    assert result.returncode == 0
    assert "local-task:0: 1 passed" in result.stdout


def test_conformance_leaves_no_file_behind(check, tmp_path):
    assert check("crash", "--only", "ops.add", TMPDIR=tmp_path).returncode == 1
    assert list(tmp_path.iterdir()) == []


def test_conformance_exit_waits_for_a_compiler_that_is_still_running(stridewise):
    """PoCL compiles when a kernel is launched, with static objects that it made after starting."""
    pocl = {"OCL_ICD_VENDORS": os.environ["STRIDEWISE_TEST_POCL"], "POCL_KERNEL_CACHE": 0}
    result = stridewise("check", "opencl", "--only", "ops.abs,process.exit", **pocl)
    assert result.stdout.endswith("2 passed, 0 failed, 0 skipped\n"), result.stdout + result.stderr
