"""Vulkan arrays as CUDA tensors, with a mock of CUDA. tests/system/cuda has the real thing."""

import mmap
import os
import threading
from pathlib import Path

import numpy as np
import pytest
from mock_vulkan import device

import stridewise as sw
import vulkan_layer
from dlpack_support import IS_COPIED, READ_ONLY, exported_flags
from mock_cuda import CUDA, Consumer, Tensor, copy_later, library, reset, state
from queue_support import configure_trace, read_timeline
from support import run_python

DEDICATED = 5 << 20  # int32 elements that get a block of their own
CAPTURING = 900  # what a wait gives while a stream is being captured into a graph
SEVENS = np.full(100, 7, np.int32)


def upload(values):
    return sw.asarray(values, device=device)


def count(size=100):
    return sw.arange(size, dtype=sw.int32, device=device)


def cuda_commands():
    return state.copies + sw.Device("cuda:1").properties["dispatches"]


def open_files():
    return len(list(Path("/proc/self/fd").iterdir()))


@pytest.fixture(autouse=True)
def leaves_nothing_behind():
    yield
    reset()
    device.set_memory_budget(None)
    device.trim()
    assert (state.misuses, state.live_imports, state.live_mappings) == (0, 0, 0)
    assert library.mock_context_depth() == 0
    assert vulkan_layer.counts().ownership_faults == 0


def test_lent_memory_is_external_except_while_vulkan_uses_it():
    array, private = count(), count()
    sw.synchronize(device)
    counts = vulkan_layer.counts()
    external = counts.releases - counts.acquires
    with Consumer(array) as consumer:
        assert counts.releases - counts.acquires == external + 1
        acquires = counts.acquires
        array += private
        assert consumer.values[-1] == 198
        assert counts.acquires > acquires
        assert counts.releases - counts.acquires == external + 1


def test_a_replay_acquires_lent_memory_too():
    @sw.fuse
    def add_sums(x):
        for _ in range(2):
            x += sw.cumulative_sum(x, dtype=sw.int32)

    array, expected = count(3), np.arange(3)
    replayed = device.properties["replayed_dispatches"]
    with Consumer(array) as consumer:
        for _ in range(5):
            acquires = vulkan_layer.counts().acquires
            add_sums(array)
            for _ in range(2):
                expected += np.cumsum(expected)
            assert consumer.values.tolist() == expected.tolist()
            assert vulkan_layer.counts().acquires > acquires
    assert device.properties["replayed_dispatches"] > replayed


def test_the_target_of_a_copy_from_cuda_is_released_first_and_acquired_after():
    counts = vulkan_layer.counts()
    releases, acquires = counts.releases, counts.acquires
    array = sw.from_dlpack(Tensor(SEVENS), device=device)
    assert counts.releases > releases
    assert array.tolist() == SEVENS.tolist()
    assert counts.acquires > acquires


@pytest.mark.parametrize("size", [3, DEDICATED])
def test_an_export_is_the_same_memory_and_calls_on_it_finish(size):
    _neighbour, array = count(), count(size)
    assert array.__dlpack_device__() == CUDA
    with Consumer(array[1:]) as consumer:
        assert consumer.tensor.flags == 0
        np.testing.assert_array_equal(consumer.values, np.arange(1, size))
        array += 10
        assert consumer.values[-1] == size + 9
        consumer.values[0] = -1
        assert array[:3].tolist() == [10, -1, 12]


@pytest.mark.parametrize("is_released", [False, True])
@pytest.mark.parametrize(
    "read",
    [
        lambda array: array.tolist(),
        lambda array: (array + 0).tolist(),
        lambda array: array.to_device("local-sync").tolist(),
    ],
    ids=["host", "kernel", "device"],
)
def test_a_read_waits_for_cuda(read, is_released):
    array = count()
    consumer = Consumer(array)
    copy_later(consumer.values, SEVENS)
    if is_released:
        consumer.release()
    assert read(array) == SEVENS.tolist()
    if not is_released:
        consumer.release()


@pytest.mark.parametrize("fate", ["written", "recycled", "freed"])
def test_cuda_reads_before_the_memory_is(fate):
    array, seen = count(), np.zeros(100, np.int32)
    with Consumer(array) as consumer:
        copy_later(seen, consumer.values)
    if fate == "written":
        array[...] = 7
    else:
        del array
        assert device.properties["bytes_pooled"] > 0
        sw.full(100, 7, sw.int32, device=device) if fate == "recycled" else device.trim()
    sw.synchronize(device)
    library.mock_run_pending()
    assert seen.tolist() == list(range(100))


@pytest.mark.parametrize(("size", "budget"), [(100, None), (DEDICATED, 30 << 20)])
def test_lent_blocks_are_reused_but_only_after_a_wait(size, budget):
    device.set_memory_budget(budget)
    seen, addresses = np.zeros((40, 1), np.int32), set()
    for i, row in enumerate(seen):
        with Consumer(sw.full(size, i, sw.int32, device=device)) as consumer:
            addresses.add(consumer.tensor.data)
            copy_later(row, consumer.values[:1])
        assert device.properties["bytes_pooled"] <= (budget or 10 * 512)
    library.mock_run_pending()
    assert seen.ravel().tolist() == list(range(40))
    assert len(addresses) <= 10


def test_a_native_handle_is_not_of_memory_that_cuda_is_using():
    buffer = sw.Buffer(400, device)
    with Consumer(buffer.view(sw.int32, 100)) as consumer:
        copy_later(consumer.values, SEVENS)
    place = buffer.native_handle("VkBuffer"), buffer.native_handle("offset")
    assert consumer.values.tolist() == SEVENS.tolist()
    Consumer(buffer.view(sw.int32, 100)).release()
    del buffer
    waits, buffer = state.waits, sw.Buffer(400, device)
    assert (buffer.native_handle("VkBuffer"), buffer.native_handle("offset")) != place
    assert state.waits == waits


@pytest.mark.parametrize("is_settled", [False, True])
def test_a_release_never_calls_cuda(is_settled):
    array, other = count(DEDICATED), count()
    consumer = Consumer(array)
    if is_settled:
        consumer.release()
        array += 1
    sw.synchronize(device)
    device.set_memory_budget(1 << 20)
    before = state.waits, state.live_mappings
    del array
    if not is_settled:
        consumer.release()
    del other
    assert (state.waits, state.live_mappings) == before
    count()
    sw.synchronize(device)
    assert state.live_mappings == 0


@pytest.mark.parametrize(("field", "result"), [("wait_result", CAPTURING), ("push_result", 1)])
def test_memory_is_kept_until_a_wait_succeeds(field, result):
    seen = np.zeros(100, np.int32)
    with Consumer(count()) as consumer:
        copy_later(seen, consumer.values)
    setattr(state, field, result)
    waits = state.waits
    assert sw.full(100, 7, sw.int32, device=device).tolist() == SEVENS.tolist()
    assert state.waits == waits
    device.trim()
    assert (state.live_mappings, device.properties["bytes_pooled"]) == (1, 512)
    setattr(state, field, 0)
    device.trim()
    assert (state.live_mappings, seen.tolist()) == (0, list(range(100)))


def test_one_wait_serves_all_of_a_calls_arrays():
    x, y = count(), count()
    with Consumer(x), Consumer(y):
        waits = state.waits
        z = x + y
        assert state.waits == waits + 1
    assert int(z[3]) == 6


def test_the_timeline_has_cudas_copies_and_waits(tmp_path):
    configure_trace(tmp_path / "trace")
    waits = state.waits
    array = sw.from_dlpack(Tensor(SEVENS), device=device)
    Consumer(array).release()
    array += 1
    configure_trace(None)
    spans = [span for span in read_timeline(tmp_path / "trace") if "CUDA" in span["name"]]
    assert [span["cat"] for span in spans] == ["wait", "transfer", "wait"]
    assert spans[1]["args"] == {"device": device.name, "bytes": 400}
    assert state.waits == waits + 2


def test_waiting_ends_after_the_last_loan():
    array, other = count(), count()
    first, second = Consumer(array), Consumer(array)
    first.release()
    array += 1
    copy_later(second.values, SEVENS)
    second.release()
    waits = state.waits
    other += 1
    assert state.waits == waits
    for _ in range(3):
        array += 1
    assert (state.waits, int(array[0])) == (waits + 1, 10)


def test_a_block_is_imported_once_and_no_descriptor_leaks():
    arrays = [count() + i for i in range(5)]
    files, imports = open_files(), state.imports
    for i, array in enumerate(arrays * 2):
        with Consumer(array) as consumer:
            assert consumer.values[0] == i % 5
    assert (state.imports, open_files()) == (imports + 1, files)


def test_a_failed_import_loses_nothing():
    array = count()
    files = open_files()
    state.import_result = 2
    with pytest.raises(MemoryError, match="cuImportExternalMemory"):
        array.__dlpack__()
    state.import_result = 0
    with Consumer(array) as consumer:
        assert (consumer.values[5], open_files()) == (5, files)


def test_a_failure_of_cuda_is_reported_and_leaves_the_memory_usable():
    array = count()
    Consumer(array).release()
    state.wait_result = 700
    with pytest.raises(RuntimeError, match="CUDA_ERROR_ILLEGAL_ADDRESS"):
        array += 1
    assert array[:2].tolist() == [0, 1]


def imported_host_memory():
    pages = np.frombuffer(mmap.mmap(-1, 4096), np.int32)
    pages[:] = np.arange(1024)
    return sw.from_dlpack(pages, device=device, copy=False)[:4]


def misaligned():
    buffer = sw.Buffer(18, device)
    buffer.write(np.arange(4, dtype=np.int32), 2)
    return buffer.view(sw.int32, 4, offset=2)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: (3 - count(4))[::-1], "negative strides"),
        (imported_host_memory, "imported"),
        (misaligned, "misaligned"),
    ],
)
def test_what_cuda_cannot_share_is_copied(make, reason):
    array = make()
    with Consumer(array) as consumer:
        assert (consumer.tensor.flags, consumer.values.tolist()) == (IS_COPIED, [0, 1, 2, 3])
    with pytest.raises(BufferError, match=reason):
        array.__dlpack__(copy=False)


def test_keywords():
    array = count()
    for stream in (None, -1, 1, 2, 0x7F00_0000_1000):
        assert exported_flags(array, stream=stream, dl_device=CUDA, copy=False) == 0
    for keywords in ({"stream": 0}, {"stream": -2}, {"stream": 1, "dl_device": (1, 0)}):
        with pytest.raises(ValueError, match="stream"):
            array.__dlpack__(**keywords)
    with pytest.raises(BufferError, match=r"\(2, 0\)"):
        array.__dlpack__(dl_device=(2, 0))
    with pytest.raises(BufferError, match=r"\(2, 1\)"):
        sw.ones(2).__dlpack__(dl_device=CUDA)
    assert exported_flags(array, copy=True) == exported_flags(array, dl_device=(1, 0)) == IS_COPIED
    assert exported_flags(sw.broadcast_to(array, (2, 100))) == READ_ONLY
    with Consumer(array[:0], copy=False) as empty:
        assert empty.tensor.data is None


LAYOUTS = [
    lambda x: x,
    lambda x: x.transpose(2, 0, 1),
    lambda x: x[1, 2, 3, ...],
    lambda x: x[:, 0, 1],
    lambda x: x[::-1, 1:, ::-3],
    lambda x: x[::2, :, 8:],
    lambda x: x[:, 1:3, 1:9].T,
    lambda x: np.broadcast_to(x[0, :, :1], (3, 6, 5)),
    lambda x: np.lib.stride_tricks.sliding_window_view(x[0, 0], 3),
]


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "complex128"])
def test_an_import_is_one_dense_copy_after_the_producers_work(dtype):
    values = np.random.default_rng(0).integers(0, 100, (5, 6, 16)).astype(dtype)
    for layout in LAYOUTS:
        memory = np.zeros_like(values)
        copy_later(memory, values)
        tensor, commands = Tensor(layout(memory)), cuda_commands()
        in_use = device.properties["bytes_in_use"]
        array = sw.from_dlpack(tensor, device=device)
        assert (array.device, cuda_commands(), tensor.deletions) == (device, commands + 1, 1)
        assert device.properties["bytes_in_use"] - in_use <= array.size * values.itemsize + 256
        memory[...] = 0
        np.testing.assert_array_equal(np.asarray(array), layout(values), strict=True)
        del array


def test_an_import_may_name_a_device_or_be_empty():
    for name in ("vulkan", "local-sync"):
        array = sw.from_dlpack(Tensor(SEVENS), device=name)
        assert (array.device, array.tolist()) == (sw.Device(name), SEVENS.tolist())
    empty = sw.from_dlpack(Tensor(np.zeros((0, 3)), data=None), device=device, copy=False)
    assert (empty.device, empty.shape) == (device, (0, 3))


def test_an_import_onto_vulkan_cannot_be_shared():
    tensor = Tensor(SEVENS)
    with pytest.raises(BufferError, match="memory that CUDA has allocated"):
        sw.from_dlpack(tensor, device=device, copy=False)
    assert tensor.deletions == 0


def test_the_cuda_driver_shares_a_vulkan_array_that_is_a_tensor():
    array = count()
    with Consumer(array) as consumer:
        shared = sw.from_dlpack(Tensor(consumer.values), device="cuda:1", copy=False)
        shared += 1
        assert array[:2].tolist() == [1, 2]
        sw.synchronize(shared.device)


def managed(values):
    """By DLPack its id is 0, which here is a GPU that neither Vulkan nor the producer uses."""
    return Tensor(values, device_type=13, device_id=0)


@pytest.mark.parametrize("keywords", [{}, {"copy": False}, {"device": "local-sync"}])
def test_managed_memory_is_shared_on_the_cpu_and_each_use_waits_for_cuda(keywords):
    memory, seen = np.zeros(100, np.int32), np.zeros(100, np.int32)
    tensor = managed(memory)
    array = sw.from_dlpack(tensor, **keywords)
    assert array.device == sw.Device(keywords.get("device", "local-task"))
    for read in (array.tolist, lambda: (array + 0).tolist(), lambda: np.asarray(array).tolist()):
        memory[:] = 0
        copy_later(memory, SEVENS)
        assert read() == SEVENS.tolist()
    copy_later(seen, memory)
    array[...] = 1
    assert (seen[0], memory[0], tensor.deletions) == (7, 1, 0)
    array = read = None
    assert tensor.deletions == 1


def test_managed_memory_is_copied_by_cuda_to_any_gpu():
    memory, copies = np.zeros(100, np.int32), state.copies
    copy_later(memory, SEVENS)
    array = sw.from_dlpack(managed(memory), device=device)
    assert (array.device, array.tolist(), state.copies) == (device, SEVENS.tolist(), copies + 1)


def test_a_slice_of_our_own_memory_is_shared():
    array = count()
    with Consumer(array) as consumer:
        copy_later(consumer.values, SEVENS)
        back = sw.from_dlpack(Tensor(consumer.values[90:10:-40]), copy=False)
        copied = sw.from_dlpack(Tensor(consumer.values[90:10:-40]), copy=True)
        with pytest.raises(BufferError, match="outside its buffer"):
            sw.from_dlpack(Tensor(np.lib.stride_tricks.as_strided(consumer.values, (101,))))
    back += 1
    assert (array[50::20].tolist(), copied.tolist()) == ([8, 7, 8], [7, 7])
    with Consumer(sw.broadcast_to(array, (2, 100))) as consumer:
        back = sw.from_dlpack(Tensor(consumer.values[0]))
    with pytest.raises(ValueError, match="read-only"):
        back += 1


def test_a_writable_loan_does_not_make_a_read_only_one_writable():
    array = count()
    with Consumer(array) as whole, Consumer(sw.broadcast_to(array[:50], (2, 50))) as half:
        constant = sw.from_dlpack(Tensor(half.values[0]))
        rest = sw.from_dlpack(Tensor(whole.values[50:]))
    with pytest.raises(ValueError, match="read-only"):
        constant += 1
    rest += 1
    assert array[49:51].tolist() == [49, 51]


def test_a_fused_function_copies_on_each_call():
    memory = np.zeros(3, np.int32)
    exports = []

    class Source:
        def __dlpack__(self, **keywords):
            exports.append(Tensor(memory))
            return exports[-1].__dlpack__(**keywords)

        def __dlpack_device__(self):
            return CUDA

    source = Source()
    add = sw.fuse(lambda x: x + sw.from_dlpack(source, device=device))
    for value in (1, 2, 3):
        memory[:] = value
        assert add(count(3)).tolist() == [value, value + 1, value + 2]
    del add
    assert {tensor.deletions for tensor in exports} == {1}


def test_a_deleter_may_run_on_another_thread():
    thread = threading.Thread(target=Consumer(count(DEDICATED)).release)
    thread.start()
    thread.join()
    assert device.properties["bytes_in_use"] == 0


def test_cuda_starts_only_when_needed_and_survives_forks_and_exit():
    source = """
        import os
        import numpy as np
        import stridewise as sw
        import mock_vulkan
        from mock_cuda import Consumer, state

        array = sw.ones(3, device="vulkan")
        assert np.asarray(array).sum() == np.from_dlpack(array, device="cpu").sum() == 3
        assert sw.from_dlpack(array, device="local-sync").size == 3 and state.starts == 0
        kept, dropped = Consumer(array), Consumer(array + 1)
        assert (state.starts, state.started_devices) == (1, 0b10)
        state.waits = 0
        if os.fork() == 0:
            dropped.release()
            try:
                array.__dlpack__()
            except RuntimeError as error:
                os._exit(state.waits + ("forked" not in str(error)) + (state.live_mappings != 1))
            os._exit(1)
        assert os.wait()[1] == 0 and dropped.values[0] == 2
        capsule = array.__dlpack__()
    """
    folders = [
        Path(__file__).parent,
        Path(__file__).parents[2] / "python",
        os.environ["PYTHONPATH"],
    ]
    run_python(source, PYTHONPATH=os.pathsep.join(map(str, folders)), PYTHONWARNINGS="ignore")
