"""Where NumPy gives a scalar, ours behaves as a value. NumPy itself is the reference."""

import array
import collections
import copy
import fractions
import operator
import pickle

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, upload

# Each takes a namespace and a vector, and gives something of rank 0.
RANK_ZERO = {
    "sum": lambda xp, x: x.sum(),
    "max": lambda xp, x: xp.max(x),
    "argmax": lambda xp, x: xp.argmax(x),
    "element": lambda xp, x: x[1],
    "iteration": lambda xp, x: next(iter(x)),
    "array index": lambda xp, x: x[xp.argmax(x)],
    "take": lambda xp, x: xp.take(x, xp.argmax(x)),
    "matmul": lambda xp, x: x @ x,
    "dot": lambda xp, x: x.dot(x),
    "elementwise": lambda xp, x: x[0, ...] * 2,
    "numbers": lambda xp, x: xp.sqrt(4.0),
    "astype of a scalar": lambda xp, x: x[0].astype(xp.float32),
    "copy of a scalar": lambda xp, x: x[0].copy(),
    "deepcopy of a scalar": lambda xp, x: copy.deepcopy(x[0]),
    "pickle of a scalar": lambda xp, x: pickle.loads(pickle.dumps(x[0])),
    "real of a scalar": lambda xp, x: x[0].real,
    "view": lambda xp, x: x[0, ...],
    "reshape": lambda xp, x: xp.reshape(x[:1], ()),
    "astype": lambda xp, x: x[0, ...].astype(xp.float32),
    "asarray of a scalar": lambda xp, x: xp.asarray(x[0]),
    "zeros_like": lambda xp, x: xp.zeros_like(x[0]),
    "where": lambda xp, x: xp.where(x[0] > 0, x[1], x[2]),
    "ellipsis of a scalar": lambda xp, x: x[0][...],
}


def bump(make, xp, x):
    value = make(xp, x)
    alias = value
    value += 1
    return value, alias, x


@pytest.mark.parametrize("name", RANK_ZERO)
def test_in_place_operators_reach_aliases_only_where_numpys_do(name, cpu_or_gpu):
    host = np.array([1.0, 5.0, 3.0])
    runs = [bump] if "pickle" in name else [bump, *[sw.fuse(bump)] * 2]
    for run in runs:
        actual = run(RANK_ZERO[name], sw, upload(host.copy(), cpu_or_gpu))
        for ours, theirs in zip(actual, bump(RANK_ZERO[name], np, host.copy()), strict=True):
            assert_same(ours, theirs)


def test_a_convergence_loop_keeps_its_old_value(device):
    total, steps = sw.ones(4, device=device).sum(), 0
    while True:
        old = total
        total /= 2
        steps += 1
        if old - total < 0.1:
            break
    assert steps == 6


def test_in_place_operators_may_change_a_scalars_dtype_and_shape(device):
    mean = sw.arange(4, device=device).sum()
    mean /= 4
    assert_same(mean, np.float64(1.5))
    mean += sw.arange(2, device=device)
    assert_same(mean, np.array([1.5, 2.5]))


def test_a_fused_functions_scalars_are_values_in_every_call():
    total = sw.fuse(sw.sum)
    for _ in range(2):
        value = alias = total(sw.ones(3))
        value += 1
        assert (value.item(), alias.item()) == (4, 3)


@pytest.mark.parametrize(
    "view",
    [lambda s: s[None], lambda s: s.reshape(1), lambda s: sw.expand_dims(s, 0), sw.asarray],
    ids=["index", "reshape", "expand_dims", "asarray"],
)
def test_no_write_through_a_view_reaches_a_scalar(view):
    scalar = sw.ones(3).sum()
    view(scalar)[...] = 0
    assert scalar.item() == 3


@pytest.mark.parametrize(
    "make",
    [range, lambda n: list(range(n)), lambda n: tuple(range(n))],
    ids=["range", "list", "tuple"],
)
@pytest.mark.parametrize("function", [operator.eq, operator.ne, operator.lt, operator.add])
def test_sequences_are_operands_of_operators(make, function, cpu_or_gpu):
    host = np.array([0, 3, 2])
    x = upload(host, cpu_or_gpu)
    assert_same(function(x, make(3)), function(host, make(3)))
    assert_same(function(make(3), x), function(make(3), host))


def test_no_array_like_is_compared_by_identity():
    class Convertible:
        def __array__(self, dtype=None, copy=None):
            return np.arange(2)

    x = sw.arange(2)
    for other in (
        collections.deque([0, 1]),
        array.array("q", [0, 1]),
        bytearray([0, 1]),
        Convertible(),
    ):
        assert (x == other).tolist() == [True, True]
    with pytest.raises(TypeError, match="Fraction"):
        operator.eq(x, fractions.Fraction(1))
