"""The timeline that the setting "trace" writes."""

import concurrent.futures
import contextlib
import json
import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import queue_support as c
import stridewise as sw
from support import VALIDATING, assert_same, run_python, upload


@pytest.fixture
def trace(tmp_path):
    """Traces the test. Gives a function that ends the timeline and returns its spans."""
    path = tmp_path / "trace.json"

    def finish():
        sw.synchronize()
        c.configure_trace(None)
        spans = c.read_timeline(path)
        assert_nested(spans)
        return spans

    sw.synchronize()
    c.configure_trace(path)
    yield finish
    c.configure_trace(None)


def assert_nested(spans):
    """On a thread spans may hold each other, and on a queue they take turns."""
    ends = {}
    for span in sorted(spans, key=lambda span: (span["start"], -span["end"])):
        assert span["start"] <= span["end"]
        around = ends.setdefault(span["tid"], [])
        while around and around[-1] <= span["start"]:
            around.pop()
        if around and span["start"] < span["end"]:
            assert span["track"] is None and span["end"] <= around[-1], span
        around.append(span["end"])


def of(spans, category):
    return [span for span in spans if span["cat"] == category]


def names_in(path):
    return [span["name"] for span in of(c.read_timeline(path), "kernel")]


def test_transfers_kernels_and_waits(device, trace):
    values = np.arange(1000, dtype=np.float32)
    before = time.monotonic_ns()
    x = upload(values, device)
    assert sw.negative(sw.abs(x)).tobytes() == (-values).tobytes()
    after = time.monotonic_ns()
    # Validation checks guard bytes in the wait that ends the timeline.
    spans = [span for span in trace() if not (VALIDATING and span["start"] > after)]

    assert {span["pid"] for span in spans} == {os.getpid()}
    assert all(before <= span["start"] <= span["end"] <= after for span in spans)
    work = [span for span in of(spans, "kernel") if span["name"] != "copy"]
    assert [span["name"] for span in work] == ["abs", "negative"]
    assert {span["track"] for span in work} == {f"{device} default queue"}
    assert work[0]["end"] <= work[1]["start"]
    transfers = [span for span in of(spans, "transfer") if span["args"]["device"] == device.name]
    assert {span["args"]["bytes"] for span in transfers} == {4000}
    assert transfers[-1]["name"] == "to host" and work[1]["end"] <= transfers[-1]["end"]
    assert transfers[0]["name"] == "to device" or device.properties["host_memory"]
    if device.name.startswith("local-"):
        return
    # Each queue numbers its own batches, and validation has a queue too.
    commands = [
        s for s in of(spans, "kernel") + of(spans, "copy") if s["args"]["device"] == device.name
    ]
    for batch in {span["args"]["batch"] for span in commands}:
        submitted = sorted(s["start"] for s in of(spans, "submit") if s["args"]["batch"] == batch)
        own = [span for span in commands if span["args"]["batch"] == batch]
        tracks = {span["track"] for span in own}
        started = sorted(min(s["start"] for s in own if s["track"] == track) for track in tracks)
        assert all(start >= submitted[i] for i, start in enumerate(started))
    # Validation waits again as the result is released, and has copies of its own.
    wait = [span for span in of(spans, "wait") if span["start"] < transfers[-1]["end"]][-1]
    assert transfers[-1]["start"] <= wait["start"] and wait["end"] <= transfers[-1]["end"]
    copies = [span for span in of(spans, "copy") if span["name"] != "validation"]
    assert all(copy["args"]["bytes"] == 4000 for copy in copies)
    if not device.properties["host_memory"]:
        assert {copy["name"] for copy in copies} <= {"to device", "to host"}


def test_durations_are_the_devices_own(device, trace):
    spin, x = sw.kernel(c.SPIN), upload(np.ones(64, np.uint32), device)

    def run(rounds):
        start = time.monotonic_ns()
        spin(x, upload(np.array([rounds], np.int32), device), grid=64)
        sw.synchronize(device)
        return time.monotonic_ns() - start

    run(1)
    # On a busy machine, the wait for a core alone can take as long as a short kernel.
    rounds, least = 1000, max(20_000_000, 8 * max(run(1) for _ in range(3)))
    while min(run(rounds), run(rounds)) < least:
        rounds *= 4
    taken = [run(rounds) for _ in range(3)]
    # Time in which nobody looks at the queue is none of a kernel's.
    spin(x, upload(np.array([1], np.int32), device), grid=64)
    with contextlib.suppress(TimeoutError):
        sw.synchronize(device, timeout=0)
    time.sleep(0.3)
    *long, brief = (span["end"] - span["start"] for span in of(trace(), "kernel")[-4:])
    assert all(duration <= total for duration, total in zip(long, taken, strict=True))
    assert any(duration > total / 2 for duration, total in zip(long, taken, strict=True))
    assert brief < 200_000_000


def test_results_are_the_same_and_threads_never_overlap_on_a_track(device, trace):
    x = upload(np.arange(100_000, dtype=np.float32), device)
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        for y in pool.map(lambda _: sw.negative(x), range(80)):
            assert_same(y, -np.arange(100_000, dtype=np.float32))
    assert [span["name"] for span in of(trace(), "kernel")].count("negative") == 80


def test_the_process_and_its_threads_have_names_and_times_stay_small(tmp_path, trace):
    sw.ones(3, device="local-sync").tobytes()
    (span,) = of(trace(), "transfer")
    assert span["thread"] == f"thread {threading.get_native_id()}"
    process = json.loads((tmp_path / "trace.json").read_text())[0]
    assert (process["name"], process["pid"]) == ("process_name", os.getpid())
    assert process["args"]["name"] == sys.orig_argv[0].rpartition("/")[2]
    day = 24 * 3600
    assert process["args"]["origin_seconds"] % day == 0 and 0 <= span["ts"] < 2 * day * 10**6


def test_each_queue_has_a_track(device, trace):
    x = upload(np.arange(6, dtype=np.int32).reshape(2, 3), device)
    sw.synchronize(device)
    with c.held(device):
        y = x + 1
        assert x.T.tolist() == [[0, 3], [1, 4], [2, 5]]  # gathered on a queue of its own
    assert y.tolist() == [[1, 2, 3], [4, 5, 6]]
    gather, add = of(trace(), "kernel")[-2:]
    assert gather["track"].startswith(f"{device} queue ") and gather["end"] <= add["start"]
    assert (add["name"], add["track"]) == ("add", f"{device} default queue")


@pytest.mark.drivers("local-task", "opencl")  # lavapipe gives no binaries to load
def test_a_kernel_is_compiled_and_then_loaded(tmp_path, device):
    source = f"""
        import stridewise as sw
        sw.abs(sw.asarray([1], dtype=sw.int32, device="{device}")).tolist()
    """
    found = []
    for path in (tmp_path / "first.json", tmp_path / "second.json"):
        run_python(source, STRIDEWISE_TRACE=str(path), STRIDEWISE_CACHE_DIR=str(tmp_path / "cache"))
        spans = [span for span in c.read_timeline(path) if span["name"] == "abs"]
        assert [span["cat"] for span in spans[1:]] == ["kernel"]
        assert spans[0]["end"] <= spans[1]["start"]
        found.append(spans[0]["cat"])
    assert found == ["compile", "load" if device.name.startswith("opencl") else "compile"]


def test_a_new_value_finishes_the_old_file(tmp_path):
    source = f"""
        import stridewise as sw
        from queue_support import configure_trace
        x = sw.asarray([1])
        for path, op in [("{tmp_path}/b", sw.abs), ("", sw.sign), (None, sw.negative)]:
            sw.square(x)
            configure_trace(path)
            op(x)
    """
    c.run_with_helpers(source, STRIDEWISE_TRACE=str(tmp_path / "a"))
    assert names_in(tmp_path / "a") == ["square", "negative"]
    assert names_in(tmp_path / "b") == ["abs", "square"]


@pytest.mark.parametrize("name", ["trace.json", "trace-%p.json"])
def test_children_write_files_of_their_own(tmp_path, name):
    source = """
        import os, subprocess, sys
        import stridewise as sw
        program = "import stridewise as sw; sw.sign(sw.asarray([1]))"
        subprocess.run([sys.executable, "-c", program], check=True)
        x = sw.asarray([1], device="local-sync")
        sw.abs(x)
        if os.fork() == 0:
            sw.square(x)
            os._exit(0)
        os.wait()
        sw.negative(x)
        print(os.getpid())
    """
    parent = run_python(source, STRIDEWISE_TRACE=str(tmp_path / name)).strip()
    assert names_in(tmp_path / name.replace("%p", parent)) == ["abs", "negative"]
    found = sorted(names_in(path) for path in tmp_path.glob("trace*.json"))
    assert found == [["abs", "negative"], ["sign"], ["square"]]


def run_to_any_end(source, path):
    environment = {**os.environ, "STRIDEWISE_TRACE": str(path)}
    program = f"import os, resource, stridewise as sw; x = sw.asarray([1]); {source}"
    return subprocess.run(
        [sys.executable, "-c", program],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )


def test_the_file_is_whole_after_a_kill(tmp_path):
    assert run_to_any_end("sw.abs(x); os.kill(os.getpid(), 9)", tmp_path / "t").returncode == -9
    assert names_in(tmp_path / "t") == ["abs"]


def test_a_file_that_cannot_grow_stays_whole_and_is_one_warning(tmp_path):
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    result = run_to_any_end(f"{limit}; [sw.abs(x) for _ in range(99)]", tmp_path / "t")
    assert result.returncode == 0 and result.stderr.count("cannot write the timeline") == 1
    assert 0 < len(names_in(tmp_path / "t")) < 99


def test_an_unwritable_variable_is_one_warning(tmp_path):
    result = run_to_any_end("print(sw.abs(x).item())", tmp_path / "missing" / "t")
    assert (result.returncode, result.stdout) == (0, "1\n")
    assert result.stderr.count("\n") == 1 and f"{tmp_path}/missing/t': No such" in result.stderr


def test_an_unwritable_setting_is_refused_and_changes_nothing(tmp_path, trace):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path / "missing" / "t", tmp_path, tmp_path / "pipe"):
        with pytest.raises(c.StatusError, match=f"cannot write the timeline '{path}'") as refusal:
            c.configure_trace(path)
        assert refusal.value.code == c.IO_ERROR
    sw.abs(sw.asarray([1], device="local-sync"))
    assert of(trace(), "kernel")[-1]["name"] == "abs"
