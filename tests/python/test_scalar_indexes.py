"""An index that is an array scalar gives a view, as NumPy's integer scalars do."""

import numpy as np
import pytest

import stridewise as sw
from queue_support import held
from support import assert_same, upload

BLOCK = np.arange(60, dtype=np.int32).reshape(3, 4, 5)


def loop(xp, start, stop, body, state):
    if xp is sw:
        return sw.fori_loop(start, stop, body, state)
    for i in range(start, stop):
        state = body(i, state)
    return state


def choose(xp, flag, if_true, if_false):
    return sw.cond(flag, if_true, if_false) if xp is sw else if_true() if flag else if_false()


# Each of these takes the namespace, an array like BLOCK and two integer scalars.


def writes(xp, a, i, j):
    a[i][0] = 5
    row = a[j]
    row -= 1
    a[i, :][1:, ::-2] *= 2
    xp.add(a[0], 100, out=a[j])
    a[:, i, j][...] = 7
    return ()


def updates(xp, a, i, j):
    a[i] += 1
    a[:, j] -= a[:, i]
    a[i][j] += 3
    a[i][j][i] = -9
    a[j, i, 0, ...][...] = 4
    return ()


def late_reads(xp, a, i, j):
    row, element = a[i], a[i, j, i]
    before = row + 0
    a += 10
    a[i], a[j] = a[j], a[i]  # As in NumPy, both end up with the second.
    return before, row + 0, element, xp.sum(row), xp.concat([row, a[j]])


def views_of_views(xp, a, i, j):
    a[i].T[1] = -1
    a[j].reshape(2, 10)[1, 3:] = -2
    a[:, i].reshape(-1)[0] = -3  # This one is a copy.
    xp.flip(a[i], 1)[:, 0] += 1000
    xp.unstack(a[:, :, j], axis=1)[2][1] = -4
    a[i].view(xp.uint32)[3, 1] = 8
    return (xp.broadcast_to(a[j][i], (2, 5)) + 0,)


def indexed_further(xp, a, i, j):
    row = a[i]
    row[row % 2 == 1] = 0
    a[j][[0, 3], [4, 1]] = -7
    copy = a[i, [0, 1]]
    copy += 1
    return copy, row[[3, 0]]


def in_loops(xp, a, i, j):
    def eliminate(k, a):
        row = a[k]
        row -= a[k - 1] * 2
        a[k][0] = 1
        return a

    def carry(k, previous):
        previous += 1
        return a[k]

    loop(xp, 1, 3, eliminate, a)
    last = loop(xp, 0, 2, carry, a[j])
    last[0] = -5
    choose(xp, i < j, lambda: a[i], lambda: a[j])[1] = -6
    return (last + 0,)


def iterating(xp, a, i, j):
    for k in xp.arange(3, device=a.device):
        a[k][k] = 0
    a[xp.argmax(a[:, 0, 1])][2] = -1
    return ()


PROGRAMS = [writes, updates, late_reads, views_of_views, indexed_further, in_loops, iterating]


def scalars(device, *numbers):
    return list(upload(np.array(numbers), device))


def prepare(how, function, device):
    def body(a, i, j):
        return function(sw, a, i, j)

    if how == "exported":
        spec = sw.Spec(("n", 4, 5), sw.int32)
        return sw.export(body, spec, *scalars(device, 0, 0), device=device)
    return sw.fuse(body) if how == "fused" else body


def check(call, function, device, *numbers):
    ours, theirs = upload(BLOCK, device), BLOCK.copy()
    results = call(ours, *scalars(device, *numbers))
    expected = function(np, theirs, *np.array(numbers))
    assert_same(ours, theirs)
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(np.asarray(result), wanted)


@pytest.mark.parametrize("how", ["eager", "fused", "exported"])
@pytest.mark.parametrize("function", PROGRAMS)
def test_programs_give_numpys_results(cpu_or_gpu, function, how):
    call = prepare(how, function, cpu_or_gpu)
    for numbers in [(1, 2), (-1, 0), (2, 2)]:
        check(call, function, cpu_or_gpu, *numbers)


@pytest.mark.parametrize("how", ["eager", "fused"])
def test_a_write_arrives_on_every_driver(device, how):
    def subtract(xp, a, i, j):
        row = a[i]
        row -= 1
        return (row,)

    check(prepare(how, subtract, device), subtract, device, -2, 0)


def test_a_saved_program_keeps_its_views(cpu_or_gpu, tmp_path):
    sw.save(tmp_path / "p.stridewise", prepare("exported", views_of_views, sw.Device("local-sync")))
    check(sw.load(tmp_path / "p.stridewise", device=cpu_or_gpu), views_of_views, cpu_or_gpu, 1, 2)


@pytest.mark.parametrize("how", ["eager", "fused", "exported"])
def test_a_returned_view_shares_its_memory(cpu_or_gpu, how):
    def pick(xp, a, i, j):
        doubled = a * 2
        return a[i], a[:, j].T, doubled, doubled[i], (a + 1)[j]

    call = prepare(how, pick, cpu_or_gpu)
    for numbers in [(1, 2), (-1, 0)]:
        ours, theirs = upload(BLOCK, cpu_or_gpu), BLOCK.copy()
        results = call(ours, *scalars(cpu_or_gpu, *numbers))
        expected = pick(np, theirs, *np.array(numbers))
        for each in (*results, *expected):
            each[1] += 1000
        assert results[0].base is ours and results[1].base is ours
        for result, wanted in zip((ours, *results), (theirs, *expected), strict=True):
            assert_same(result, wanted)


@pytest.mark.parametrize("fused", [False, True])
def test_the_view_stays_where_it_is_when_its_index_is_overwritten(cpu_or_gpu, fused):
    def body(a, i):
        row = a[i]
        i[...] = 2
        row += 1
        a[i] = row
        return row

    a, (i,) = upload(BLOCK, cpu_or_gpu), scalars(cpu_or_gpu, 0)
    row = (sw.fuse(body) if fused else body)(a, i)
    assert_same(a, np.stack([BLOCK[0] + 1, BLOCK[1], BLOCK[0] + 1]))
    row[...] = 0
    assert not a[0].any() and a[2].all()


@pytest.mark.parametrize("fused", [False, True])
def test_kernels_write_through_such_views(cpu_or_gpu, fused):
    @sw.kernel
    def mark(first, second):
        first[0] = -1
        second[1] = -2

    def body(a, i):
        mark(a[i], a[i], grid=1)
        mark(a[i - 1], sw.empty_like(a[0]), grid=1)

    a = sw.zeros((3, 3), sw.int32, device=cpu_or_gpu)
    (sw.fuse(body) if fused else body)(a, *scalars(cpu_or_gpu, 2))
    assert a.tolist() == [[0, 0, 0], [-1, 0, 0], [-1, -2, 0]]


@pytest.mark.parametrize("fused", [False, True])
def test_parts_of_complex_rows_are_views(cpu_or_gpu, fused):
    def body(z, i):
        z[i].imag[...] = 5
        z[i].view(sw.float32)[0] = 7
        z.real[i - 1][1] = 9

    z = sw.zeros((3, 2), sw.complex64, device=cpu_or_gpu)
    (sw.fuse(body) if fused else body)(z, *scalars(cpu_or_gpu, 2))
    assert z.tolist() == [[0, 0], [0, 9], [7 + 5j, 5j]]


@pytest.mark.parametrize("fused", [False, True])
def test_a_bad_index_raises_and_writes_nothing(cpu_or_gpu, fused):
    def fill(a, i):
        a[:, i][...] = 0

    a, (i,) = upload(BLOCK, cpu_or_gpu), scalars(cpu_or_gpu, 4)
    for body in (fill, lambda a, i: a[:, i].ndim):
        with pytest.raises(IndexError, match="index 4 is outside axis 1, of length 4"):
            (sw.fuse(body) if fused else body)(a, i)
            sw.synchronize(cpu_or_gpu)
    assert_same(a, BLOCK)


@pytest.mark.parametrize("fused", [False, True])
def test_a_view_of_a_read_only_array_refuses_writes(cpu_or_gpu, fused):
    def body(a, i):
        a[i] += 1

    a = upload(BLOCK, cpu_or_gpu)
    a.setflags(write=False)
    with pytest.raises(ValueError, match="read-only"):
        (sw.fuse(body) if fused else body)(a, *scalars(cpu_or_gpu, 1))


def test_an_array_of_rank_0_gives_a_copy_as_in_numpy(cpu_or_gpu):
    a = upload(BLOCK, cpu_or_gpu)
    a[sw.asarray(1, device=cpu_or_gpu)][...] = 0
    assert_same(a, BLOCK)


def test_scalars_bound_slices_that_are_views(cpu_or_gpu):
    ours, theirs = upload(BLOCK, cpu_or_gpu), BLOCK.copy()
    for a, (i, j) in [(ours, scalars(cpu_or_gpu, 1, -2)), (theirs, np.array([1, -2]))]:
        a[i : i + 2][0] = 1
        a[:i, ::j][...] = 2
        a[j, i:][:, :j] += 3
    assert_same(ours, theirs)
    for bad in (lambda a, i: a[i : i + 2], lambda a, i: a[:i], lambda a, i: a[::i]):
        with pytest.raises(RuntimeError, match="cannot be an array in a fused function"):
            sw.fuse(bad)(ours, *scalars(cpu_or_gpu, 1))


def test_a_constant_mask_may_be_such_a_view():
    @sw.fuse
    def lower_parts(x):
        masks = sw.tri(3, dtype=sw.bool)
        return [x[masks[k]] for k in sw.arange(3)]

    parts = lower_parts(sw.asarray([4, 5, 6]))
    assert [part.tolist() for part in parts] == [
        [4],
        [4, 5],
        [4, 5, 6],
    ]


@pytest.mark.drivers("vulkan")
def test_reads_and_writes_wait_for_no_index(device):
    def work(a):
        best = a[sw.argmax(a[:, 0, 0])]
        best.T[0] -= 1
        _, before = sw.fori_loop(0, 3, lambda k, s: (a[k], s[0] + s[1]), (a[0] * 0, a[0] * 0))
        return best, before

    def only_read(a):
        return sw.fori_loop(0, 3, lambda k, s: (a[k], s[0] + s[1]), (a[0], a[0]))[1]

    def fused_work(a):
        best = a[sw.argmax(a[:, 0, 0])]
        best.T[0] -= 1
        return best, a[0] + a[1]

    expected = BLOCK.copy()
    expected[2, :, 0] -= 1
    for call in (work, sw.fuse(fused_work)):
        call(upload(BLOCK, device))
        a = upload(BLOCK, device)
        with held(device):
            best, before = call(a)
            doubled = best * 2
        assert_same(doubled, expected[2] * 2)
        assert_same(before, BLOCK[0] + BLOCK[1])
    fused = sw.fuse(only_read)
    with held(device):
        total = fused(a)
    assert_same(total, 3 * BLOCK[0] + BLOCK[1])


def test_a_view_fuses_as_the_copy_does():
    def step(a, out, i):
        row = a[i]
        out[i] += row @ row + row * 2

    a = sw.ones((3, 64, 64), sw.float32)
    kernels = [sw.explain(step, a, a + 0, i) for i in (sw.asarray(1), sw.asarray(1)[()])]
    assert len(kernels[1]) <= len(kernels[0])
