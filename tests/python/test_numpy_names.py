"""What a comparison with NumPy cannot show about its names: our own limits, errors and programs."""

import numpy as np
import pytest

import stridewise as sw
from stridewise.lib.stride_tricks import as_strided, sliding_window_view
from support import assert_same, pick, random_twin


def random_affine_view(rng, extents):
    """A shape and steps that stay within an array."""
    while True:
        shape = rng.integers(1, 5, rng.integers(4))
        steps = rng.choice([0, 0, 1, 1, 2], (len(shape), len(extents)))
        if np.all((shape - 1) @ steps < extents):
            return shape.tolist(), steps


def test_affine_views_of_any_layout(cpu_or_gpu, rng, scale):
    for _ in range(scale * (60 if cpu_or_gpu.name.startswith("local-") else 4)):
        extents = rng.integers(3, 9, rng.integers(1, 4)).tolist()
        twin = random_twin(rng, extents, "int32", cpu_or_gpu)
        shape, steps = random_affine_view(rng, extents)
        index = tuple(np.tensordot(steps.T, np.indices(shape), 1))
        view = sw.affine_view(twin.array, shape, steps.tolist())
        assert_same(view, twin.host[index])
        # Of a temporary, which fusion must either see through or store.
        term = pick(rng, [lambda x: x ^ 5, lambda x: x[::-1] ^ x[:1], lambda x: x.T.copy().T])
        fused = sw.fuse(lambda x, f, shape, steps: ~sw.affine_view(f(x), shape, steps))
        assert_same(fused(twin.array, term, shape, steps.tolist()), ~term(twin.host)[index])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: sw.affine_view(x, (4,), [[1, 1]]), "reaches index 3 of axis 0"),
        (lambda x: sw.affine_view(x, (2,), [[0, -1]]), "reaches index -1 of axis 1"),
        (lambda x: sw.affine_view(x, (5,), [[2**62, 0]]), "overflow"),
        (lambda x: sw.affine_view(x[:0], (), []), "reaches index 0"),
        (lambda x: sw.affine_view(x, (2, 2), [[1, 1]]), "steps must be 2 lists"),
        (lambda x: sw.affine_view(x, (2,), [1, 1]), "steps must be 1 lists"),
        (lambda x: sw.affine_view(x, (-1,), [[1, 1]]), "negative"),
        (lambda x: sliding_window_view(x, 2, 0, writeable=True).fill(0), "overlaps itself"),
        (lambda x: as_strided(x, (3, 4), (32, 8)), "count elements, not bytes"),
        (lambda x: as_strided(x[:, ::2], (2,), (1,)), "leaves the array's elements"),
    ],
)
def test_a_view_stays_within_its_array(call, message):
    with pytest.raises(ValueError, match=message):
        call(sw.zeros((3, 4)))


@pytest.mark.parametrize("bad", [-1, 6])
@pytest.mark.parametrize(
    "call",
    [
        lambda i: sw.unravel_index(i, (2, 3))[0],
        lambda i: sw.ravel_multi_index((i, 0), (6, 2)),
        lambda i: sw.choose(i, [1, 2, 3, 4, 5, 6]),
        lambda i: sw.insert(sw.zeros(5, device=i.device), 6 * i, 1),
    ],
    ids=["unravel_index", "ravel_multi_index", "choose", "insert"],
)
def test_a_fused_call_checks_its_indices(call, bad, cpu_or_gpu):
    with pytest.raises(IndexError):
        sw.fuse(call)(sw.asarray([0, bad], device=cpu_or_gpu)).tolist()


EXPORTED = {
    "windows": lambda xp, x: xp.lib.stride_tricks.sliding_window_view(x, (2, 2)).sum(axis=(2, 3)),
    "diagonals": lambda xp, x: xp.diag(xp.diag(x, 1), -1),
    "joined": lambda xp, x: xp.r_[xp.ravel(xp.block([[x, x], [x, x]]), "F"), 0, xp.append(x, 1)],
    "halves": lambda xp, x: xp.hstack([*xp.vsplit(x, 2), xp.rot90(x).T[::2]]),
    "uneven": lambda xp, x: xp.array_split(x, 3, axis=1)[1],
    "chosen": lambda xp, x: xp.choose(x > 4, [x, xp.select([x > 6], [-x], 1)]),
    "padded": lambda xp, x: xp.pad(xp.resize(x, (3, x.size)), (1, 2), "maximum"),
    "grid": lambda xp, x: xp.indices(x.shape) * xp.tri(*x.shape),
}


@pytest.mark.parametrize("name", EXPORTED)
def test_names_in_a_program_for_all_sizes(name):
    function = EXPORTED[name]
    program = sw.export(lambda x: function(sw, x), sw.Spec(("n", "m"), sw.float64))
    for shape in ((2, 5), (6, 3)):
        host = np.arange(np.prod(shape), dtype=float).reshape(shape[::-1]).T
        assert_same(program(sw.asarray(host)), function(np, host))


def test_a_program_refuses_what_the_plain_call_would_not_give():
    spec = sw.Spec(("n", 2), sw.float64)
    with pytest.raises(ValueError, match="reshape"):
        sw.export(lambda x: sw.split(x, 2), spec)(sw.zeros((5, 2)))
    with pytest.raises(RuntimeError, match="strides"):
        sw.export(lambda x: sw.ravel(x, "K"), spec)


def test_settings_that_cannot_be_honoured_are_refused():
    with pytest.raises(NotImplementedError, match="isfinite"):
        sw.errstate(invalid="raise")
    with pytest.raises(NotImplementedError, match="floatmode"):
        sw.set_printoptions(precision=2, floatmode="fixed")
    assert sw.get_printoptions()["precision"] == 8


def test_print_options_reach_repr():
    with sw.printoptions(precision=2):
        assert repr(sw.asarray([1 / 3])).startswith("Array([0.33],")


def test_a_failed_assertion_says_where(cpu_or_gpu):
    with pytest.raises(AssertionError, match=r"1 of 4 elements differ, first at \(1, 0\)\nnote"):
        sw.testing.assert_allclose(sw.eye(2, device=cpu_or_gpu), [[1, 0], [1, 1]], err_msg="note")


def test_the_classes_make_no_empty_instance():
    for cls in (sw.ndarray, sw.dtype):
        with pytest.raises(TypeError):
            cls.__new__(cls)
        with pytest.raises(TypeError):
            object.__new__(cls)
    assert sw.dtype("float32") is sw.float32


def test_what_cannot_be_done_is_refused_by_name():
    x = sw.ones((2, 2))
    with pytest.raises(TypeError, match="matmul cannot take 'axes'"):
        sw.matmul(x, x, axes=[(0, 1)] * 3)
    with pytest.raises(TypeError, match="vecdot cannot take 'keepdims'"):
        sw.vecdot(x, x, keepdims=True)
    with pytest.raises(TypeError, match="array_equal: compares only arrays of numbers"):
        sw.array_equal(["a"], ["a"])
    with pytest.raises(TypeError, match="fill_diagonal: writes to an Array"):
        sw.fill_diagonal(np.ones((2, 2)), 0)
    with pytest.raises(TypeError, match="var: dtype must be a float"):
        sw.var(x, dtype=int)
    with pytest.raises(ValueError, match="reflect_type must be"):
        sw.pad(x, 1, "reflect", reflect_type="Odd")
