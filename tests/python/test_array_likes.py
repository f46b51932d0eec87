"""Lists and other libraries' arrays as operands, indexes and destinations."""

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, upload


class LikeTensor:
    """As PyTorch's tensors, it has DLPack and __index__, and is no sequence."""

    def __init__(self, values):
        self.values = np.array(values)
        self.ndim = self.values.ndim

    def __index__(self):
        return self.values.item()

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


class OnlyArray:
    def __init__(self, values):
        self.values = np.array(values)

    def __array__(self, dtype=None, copy=None):
        return self.values


@pytest.mark.parametrize(
    "make", [list, tuple, lambda _: range(2, -1, -1), np.array, OnlyArray, LikeTensor]
)
def test_operands_and_indexes(make, cpu_or_gpu):
    values, plain = np.array([1.5, 2, 4]), np.array([2, 1, 0])
    x, other = upload(values, cpu_or_gpu), make([2, 1, 0])
    assigned = sw.zeros_like(x)
    assigned[:] = other
    assigned += other
    for result, expected in [
        (x - other, values - plain),
        (other - x, plain - values),
        (other < x, plain < values),
        (other @ x, plain @ values),
        (sw.where(x > 1.5, other, x), np.where(values > 1.5, plain, values)),
        (sw.concat([other, x]), np.concat([plain, values])),
        (sw.take(x, other), values[plain]),
        (x[None][0, other], values[plain]),
        (assigned, 2.0 * plain),
    ]:
        assert result.device == cpu_or_gpu
        assert_same(result, np.asarray(expected))


def test_alone_they_take_the_default_device_and_share_memory():
    values = np.arange(4.0)
    view = sw.reshape(values, (2, 2))
    values[3] = 7
    assert (view.device, view.tolist()) == (sw.Device(), [[0, 1], [2, 7]])
    assert sw.stack([1, 2.5]).tolist() == [1, 2.5]
    assert sw.mean(3).item() == 3


def test_writes_reach_a_numpy_array(cpu_or_gpu):
    x = upload(np.array([1.0, 2]), cpu_or_gpu)
    memory = np.ones(4, np.float32)
    target = alias = memory[::2]
    target += x
    assert target is alias
    assert memory.tolist() == [2, 1, 3, 1]
    assert sw.multiply(x, 5, out=target) is target
    np.add(x, 1, out=memory[1::2], where=x > 1)
    assert sw.index_add(memory, [0, 0], x) is memory
    assert memory.tolist() == [8, 1, 10, 3]
    target.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        sw.negative(x, out=target)
    with pytest.raises(TypeError, match="out must be an array, not list"):
        sw.negative(x, out=[0, 0])


def test_our_arrays_do_not_move():
    x, y = sw.ones(2, device="local-sync"), sw.ones(2, device="local-task")
    with pytest.raises(ValueError, match="mixes the devices"):
        sw.where([True, False], x, y)


@pytest.mark.parametrize("make", [list, np.array, OnlyArray])
def test_a_fused_function_sees_later_changes(make, cpu_or_gpu):
    weights, order = make([1.0, 2.0]), make([1, 0])
    function = sw.fuse(lambda x: (weights * x)[order])
    x = upload(np.array([10.0, 100.0]), cpu_or_gpu)
    assert function(x).tolist() == function(x).tolist() == [200, 10]
    getattr(weights, "values", weights)[0] = 3.0
    assert function(x).tolist() == [200, 30]
    getattr(order, "values", order)[0] = 0
    assert function(x).tolist() == [30, 30]


def test_a_fused_function_does_not_write_to_numpy():
    total = np.zeros(2)
    with pytest.raises(TypeError, match="cannot write to"):
        sw.fuse(lambda x: sw.add(x, 1, out=total))(sw.ones(2))
    assert not total.any()


def test_a_list_that_holds_itself_is_refused_at_once():
    ring = []
    ring += [ring, ring]
    with pytest.raises(ValueError, match="nest past rank"):
        sw.add(ring, 1)
