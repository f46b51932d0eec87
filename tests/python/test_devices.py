"""Finding devices, the order of their work, and their memory."""

import pickle

import numpy as np
import pytest

import stridewise as sw
from support import Counters, assert_same, pick, run_python, upload

MIB = 2**20


def test_names_and_properties(driver, device):
    assert device in sw.devices()
    assert sw.Device(driver).name == f"{driver}:0"
    assert {sw.Device(device.name), sw.Device(device), pickle.loads(pickle.dumps(device))} == {
        device
    }
    assert repr(device) == f"Device('{device}')"
    assert device.properties["driver"] == driver
    assert device.properties["memory_bytes"] >= device.properties["max_allocation_bytes"] > 0


def test_the_default_device(device):
    source = """
        import stridewise as sw
        print(sw.Device(), sw.ones(1).device, sw.asarray([1]).device, sw.asarray(b"1").device)
    """
    assert run_python(source, STRIDEWISE_DEVICE=device.name).split() == [device.name] * 4


def test_kinds_of_device():
    source = """
        import stridewise as sw
        print(sw.Device("cpu"), sw.ones(1).device, sw.ones(1, device="nonesuch,local-sync").device)
        try:
            print(sw.Device("gpu"))
        except RuntimeError as error:
            print(error)
    """
    first, *rest = run_python(source, STRIDEWISE_DEVICE="auto").splitlines()
    gpus = [device for device in sw.devices() if device.properties["type"] == "gpu"]
    best = rest[0] if gpus else "local-task:0"
    assert first.split() == ["local-task:0", best, "local-sync:0"]
    if gpus:
        assert sw.Device(best) in gpus
    else:
        assert {"local-task", "opencl", "vulkan"} <= {line.split(":")[0].strip() for line in rest}


def test_the_devices_of_a_kind():
    assert sw.devices("cpu") == [sw.Device("local-task")]
    assert sw.devices("auto")[0] == sw.Device("auto")


def test_unknown_devices(driver):
    for name in ("nonesuch", f"{driver}:99", f"{driver}:x", "../vulkan"):
        with pytest.raises(ValueError, match=name.partition(":")[0]):
            sw.ones(1).to_device(name)
    with pytest.raises(ValueError, match="nonesuch"):
        sw.devices("nonesuch")
    with pytest.raises(TypeError):
        sw.Device(0)


def test_devices_do_not_mix(device):
    other = "local-task" if device == sw.Device("local-sync") else "local-sync"
    here, there = sw.ones(2, device=device), sw.ones(2, device=other)
    for mix in (
        lambda: here + there,
        lambda: here * there[0],
        lambda: sw.exp(here, out=there),
        lambda: sw.fuse(sw.add)(here, there),
        lambda: sw.fuse(lambda x: x + there)(here),
    ):
        with pytest.raises(ValueError, match=other):
            mix()


def test_a_long_dependent_chain_without_waits(device, rng):
    expected = rng.integers(2**32, size=200_003, dtype=np.uint32)
    x = upload(expected, device)
    for step in range(300):
        # Each element depends on one that a far workgroup has just written.
        x, expected = x[::-1] * 3 + step, expected[::-1] * 3 + step
    assert_same(x, expected)


def test_random_hazards_without_waits(device, rng):
    """Reads after writes, writes after reads and writes after writes, by every kind of command."""
    size = 300_000
    hosts = [rng.integers(2**32, size=size, dtype=np.uint32) for _ in range(4)]
    buffers = [sw.Buffer(4 * size, device) for _ in hosts]
    arrays = [buffer.view(sw.uint32, size) for buffer in buffers]
    for buffer, host in zip(buffers, hosts, strict=True):
        buffer.write(host)
    for step in range(300):
        target, a, b = rng.permutation(4)[:3]
        action = pick(rng, ["add", "add", "add", "reduce", "copy", "fill", "write"])
        if action == "add":
            for xp, x in ((sw, arrays), (np, hosts)):
                xp.add(x[a][::-1], x[b], out=x[target])
        elif action == "reduce":
            for xp, x in ((sw, arrays), (np, hosts)):
                x[target] ^= xp.sum(x[a], dtype=xp.uint32)
        elif action == "copy":
            buffers[a].copy_to(buffers[target], 2 * size)
            hosts[target][: size // 2] = hosts[a][size // 2 :]
        elif action == "fill":
            buffers[target].fill(np.uint32(step), 3 * size)
            hosts[target][3 * size // 4 :] = step
        else:
            hosts[target][:1000] = step
            buffers[target].write(hosts[target][:1000])
    for array, host in zip(arrays, hosts, strict=True):
        assert_same(array, host)


def test_recycled_memory_without_waits(device):
    size, totals = 250_000, []
    for step in range(100):
        # Each temporary takes the memory of one that work in flight still reads.
        x = (
            upload(np.full(size, step), device)
            if step % 3 == 0
            else sw.full(size, step, device=device)
        )
        totals.append(sw.sum(x[::-1] + x))
    assert [total.item() for total in totals] == [2 * size * step for step in range(100)]


def test_an_upload_is_finished_with_its_source(device):
    x = np.zeros(MIB, np.int32)
    arrays = []
    for _ in range(8):
        arrays.append(upload(x, device))
        x += 1
    assert [(sw.min(a).item(), sw.max(a).item()) for a in arrays] == [(i, i) for i in range(8)]


def test_the_pool_reuses_memory_and_gives_it_back(device):
    sw.synchronize(device)
    device.trim()
    counters = Counters(device)
    for _ in range(5):
        x = sw.ones(8 * MIB, sw.uint8, device=device)
        assert counters["bytes_in_use"] >= 8 * MIB
        del x
        assert counters["bytes_in_use"] <= 0
    assert 8 * MIB <= device.properties["bytes_pooled"] < 16 * MIB
    device.trim()
    assert device.properties["bytes_pooled"] == 0


def test_a_memory_budget(device):
    sw.synchronize(device)
    budget = device.properties["bytes_in_use"] + 32 * MIB
    device.set_memory_budget(budget)
    try:
        for size in (20, 12, 24, 16, 20):  # Each fits only if the pool lets go of the others.
            sw.ones(size * MIB, sw.uint8, device=device)
            properties = device.properties
            assert properties["bytes_in_use"] + properties["bytes_pooled"] <= budget
        x = sw.ones(20 * MIB, sw.uint8, device=device)
        with pytest.raises(MemoryError):
            x + x
        x += x
    finally:
        device.set_memory_budget(None)
    assert sw.min(x + x).item() == 4


def test_a_terabyte_and_then_a_megabyte(device):
    for allocate in (
        lambda: sw.zeros(2**40, sw.uint8, device=device),
        lambda: sw.Buffer(2**40, device),
    ):
        with pytest.raises(MemoryError, match=str(2**40)):
            allocate()
    assert sw.sum(sw.ones(MIB, sw.uint8, device=device)).item() == MIB


def test_a_buffer_past_4_gib(device):
    size = 2**32 + 8
    if size > device.properties["max_allocation_bytes"]:
        with pytest.raises(MemoryError, match=str(device.properties["max_allocation_bytes"])):
            sw.Buffer(size, device)
        return
    # Only a few pages of it are ever touched.
    x = sw.empty(size, sw.uint8, device=device)
    far_apart = x[3 :: 2**31]
    far_apart[...] = [1, 2, 3]
    far_apart += far_apart[::-1] * 10
    assert (x[-5].item(), far_apart.tolist(), sw.sum(far_apart).item()) == (13, [31, 22, 13], 66)
    del x, far_apart
    sw.synchronize(device)
    device.trim()


def test_synchronize(device):
    x = sw.ones(10, device=device) + 1
    for wait in (sw.synchronize, lambda: sw.synchronize(device.name, timeout=60)):
        assert wait() is None
    sw.synchronize(device, timeout=0)  # Nothing is left to wait for.
    assert x.tolist() == [2] * 10
    with pytest.raises(ValueError, match="timeout"):
        sw.synchronize(device, timeout=-1)
