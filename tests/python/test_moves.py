"""Moving arrays from each driver to every other."""

import numpy as np
import pytest

import stridewise as sw
from support import DTYPES, STORAGE_DTYPES, assert_same, pick, random_shape, random_twin, upload


def test_any_layout(device, other_device, rng):
    for _ in range(3):
        twin = random_twin(rng, random_shape(rng), pick(rng, DTYPES + STORAGE_DTYPES), device)
        moved = twin.array.to_device(other_device)
        twin.buffer.fill(b"\0")
        assert moved.device == other_device
        assert_same(moved, twin.host)


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_the_order_of_axes_in_memory_is_kept(axes, device, other_device):
    values = np.arange(60, dtype=np.int32).reshape(3, 4, 5)
    x = sw.permute_dims(upload(values, device), axes)
    for index in (..., np.s_[::-1, 1:, ::2]):
        moved, expected = x[index].to_device(other_device), values.transpose(axes)[index]
        assert_same(moved, expected)
        assert np.asarray(moved).strides == expected.copy("K").strides


def test_a_move_comes_after_earlier_work_and_before_later_work(device, other_device):
    expected = np.arange(300_000, dtype=np.uint32)
    x = upload(expected, device)
    for step in range(10):
        x, expected = x[::-1] * 3 + step, expected[::-1] * 3 + step
        moved = x.to_device(other_device if x.device == device else device)
        x += 1
        x = moved
    assert_same(x, expected)
