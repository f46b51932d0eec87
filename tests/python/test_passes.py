"""Each pass of the compiler on small cases, as the setting "dump" prints them."""

import functools
import re
import textwrap

import numpy as np
import pytest

import stridewise as sw


@pytest.fixture
def stages(capfd):
    """Calls a fused function on arrays of some shapes, and gives each stage's texts in order."""

    def run(function, *shapes, device="local-sync"):
        arrays = [sw.ones(shape, sw.float32, device=device) for shape in shapes]
        capfd.readouterr()
        sw.configure("dump", True)
        try:
            sw.fuse(function)(*arrays)
        finally:
            sw.configure("dump", False)
        _, *parts = re.split(r"^stridewise: dump: (.*)\n", capfd.readouterr().err, flags=re.M)
        found = {}
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            found.setdefault(name, []).append(text.strip())
        return found

    return run


def text(indented):
    return [textwrap.dedent(indented).strip()]


def launches(found):
    return re.findall(r"^launch (.*?):", found["plan"][0], flags=re.M)


def softmax(x, between=lambda: None):
    e = sw.exp(x - sw.max(x, axis=1, keepdims=True))
    other = between()
    return e / sw.sum(e, axis=1, keepdims=True), other


def test_nothing_is_dumped_unasked(capfd):
    sw.fuse(lambda x: x * 3 + 1)(sw.ones(7))
    assert capfd.readouterr() == ("", "")


def test_the_program_loses_common_subexpressions_and_dead_code(stages):
    def body(x, w):
        sw.exp(x + 1)
        return x @ w + x @ w

    found = stages(body, (32, 64), (64, 16))
    assert found["traced program"][0].count("matmul") == 2
    assert "exp" in found["traced program"][0]
    ops = re.findall(r"= ([\w.]+)\(", found["simplified program"][0])
    assert ops == ["matmul", "add"]
    assert launches(found) == ["matmul, add"]


def test_a_view_is_an_op_of_the_program_and_no_node_of_the_graph(stages):
    found = stages(lambda x: sw.exp(x.T), (2, 3))
    assert found["simplified program"] == text("""
        %0: float32(2, 3) = argument 0
        %1: float32(3, 2) = view.transpose(%0, (1, 0))
        %2: float32(3, 2) = exp(%1)
        return %2
    """)
    assert found["graph"] == text("""
        s1:float32[3:1, 2:3] = map exp(s0:float32[3:1, 2:3])
        return s1:float32[3:1, 2:3]
    """)


def test_cheap_values_are_inlined_through_slices(stages):
    def body(x):
        y = sw.negative(x)
        return y[1:] + y[:-1]

    assert stages(body, 100)["fused"] == text("""
        for i0 < 99:
          t0 = s0[i0]
          t1 = negative(t0)
          t2 = s0[i0 + 1]
          t3 = negative(t2)
          t4 = add(t3, t1)
          s2[i0] = t4
    """)


def test_a_concat_is_a_select_among_guarded_loads(stages):
    found = stages(lambda a, b: sw.exp(sw.concat([-a, b])), 30, 20)
    assert found["fused"] == text("""
        for i0 < 50:
          t0 = i0 - 30 < 0
          t1 = s0[i0] if t0
          t2 = negative(t1)
          t3 = i0 - 30 >= 0
          t4 = s1[i0 - 30] if t3
          t5 = select(t0, t2, t4)
          t6 = exp(t5)
          s4[i0] = t6
    """)


def test_a_slice_within_one_piece_needs_no_guard(stages):
    assert stages(lambda a, b: -sw.concat([a, b])[:32:-2], 30, 20)["fused"] == text("""
        for i0 < 9:
          t0 = s1[-2*i0 + 19]
          t1 = negative(t0)
          s3[i0] = t1
    """)


def test_the_cpu_splits_a_large_map_at_the_edges_of_pieces(stages):
    found = stages(lambda a, b: sw.exp(sw.concat([a, b])), 10000, 20000)
    assert [schedule.rpartition("\n")[0] for schedule in found["schedule"]] == text("""
        for i0 < 10000:
          t0 = s0[i0]
          t1 = exp(t0)
          s3[i0] = t1
    """) + text("""
        for i0 < 20000:
          t0 = s1[i0]
          t1 = exp(t0)
          s3[i0 + 10000] = t1
    """)


def test_the_cpu_stores_a_join_of_many_short_rows(stages):
    found = stages(lambda a, b: sw.exp(sw.concat([-a, b], axis=1)), (1000, 8), (1000, 8))
    assert launches(found) == ["negative, concat", "concat", "exp"]


def test_a_window_is_a_load_at_one_offset(stages):
    (nest,) = stages(lambda x, i: -sw.take_window(x, sw.astype(i, sw.int64), 4), 9, ())["fused"]
    assert re.findall(r"^(once|check|for.*)\b", nest, flags=re.M) == ["once", "check", "for i0 < 4"]
    assert re.search(r"= s\d\[i0 \+ t\d+\]", nest)


def test_a_masked_update_becomes_a_where(stages):
    def body(x):
        x[x > 0] = sw.sqrt(x[x > 0])

    found = stages(body, 8)
    ops = re.findall(r"(?:^|= )([a-z]+)\(", found["simplified program"][0], flags=re.M)
    assert ops == ["greater", "snapshot", "snapshot", "sqrt", "where"]
    assert len(launches(found)) == 1


def test_a_costly_value_is_stored_before_it_is_broadcast(stages):
    found = stages(lambda x, y: sw.exp(sw.tanh(sw.sin(x))) * y, (300, 1), (1, 300))
    assert launches(found) == ["sin, tanh, exp", "multiply"]


def test_the_cpu_stores_a_function_of_a_row_that_many_rows_use(stages):
    def scale(x, row):
        return x * sw.tanh(row)

    assert launches(stages(scale, (1000, 50), 50)) == ["tanh", "multiply"]
    assert launches(stages(scale, (10, 50), 50)) == ["tanh, multiply"]


def test_a_write_that_overlaps_its_input_goes_through_a_temporary(stages):
    def body(x):
        x[1:] += x[:-1]

    assert len(launches(stages(body, 100))) == 2


def test_reductions_over_the_same_rows_merge_into_one_nest(stages):
    found = stages(softmax, (64, 512))
    assert found["fused"][0].count("for ") == 3
    assert found["merged"] == text("""
        for i0 < 64, reduced i1 < 512:
          t0 = s0[512*i0 + i1]
          t1 = max(t0)
          t2 = subtract(t0, t1)
          t3 = exp(t2)
          t4 = sum(t3)
          t5 = divide(t3, t4)
          s5[512*i0 + i1] = t5
    """)


@pytest.mark.parametrize("unrelated", [sw.tanh, sw.sum, sw.sort], ids=["map", "sum", "sort"])
def test_an_unrelated_op_does_not_split_a_softmax(stages, unrelated):
    found = stages(lambda x, y: softmax(x, lambda: unrelated(y)), (64, 512), 100)
    assert "max, subtract, exp, sum, divide" in launches(found)


def test_the_schedule_merges_contiguous_axes(stages):
    (schedule,) = stages(sw.negative, (4, 8, 128))["schedule"]
    assert [schedule] == text("""
        for i0 < 4096:
          t0 = s0[i0]
          t1 = negative(t0)
          s1[i0] = t1
        4 x 1024 work-items, in teams of 1024 along i0
    """)


def test_a_long_reduction_is_split_and_finished_by_other_kernels(stages):
    first, second, *_ = stages(lambda x: sw.sum(x, axis=0), (1000, 600))["schedule"]
    chunks = re.search(r"split into (\d+) chunks", first)[1]
    assert 1000 / int(chunks) <= 128  # No accumulator takes more values in turn.
    assert second.startswith(f"for reduced i0 < {chunks}, i1 < 600:")


def test_temporaries_that_are_not_alive_together_share_bytes(stages):
    def body(x):
        for _ in range(6):
            x = x @ x
        return sw.sum(x)

    plan = stages(body, (32, 32))["plan"][0]
    places = re.findall(r"4096 bytes (at \d+ in block \d+)", plan)
    assert (len(places), len(set(places))) == (6, 2)


def run_random_steps(steps, a, b):
    """There are few values and ops to choose from, so expressions repeat between the writes."""
    values = [a, b]
    for kind, i, j in steps:
        x, y = values[i % len(values)], values[j % len(values)]
        match kind:
            case 0 | 1:
                values.append(x + y)
            case 2:
                values.append(x[::-1])
            case 3:
                values.append(x * (0.0, -0.0, 1.0)[j % 3])
            case 4:
                x[:2] += y[2:]
            case 5:
                x[...] = y - 1
    return values[-3:]


@pytest.mark.parametrize("overlap", [0, 2], ids=["apart", "overlapping"])
def test_simplified_programs_agree_with_numpy(rng, overlap):
    def outcome(function, xp):
        memory = xp.arange(8, dtype=xp.float64)
        results = function(memory[:4], memory[4 - overlap : 8 - overlap])
        for k, result in enumerate(results):  # This shows which of them share memory.
            result[0] = 100 + k
        return repr([array.tolist() for array in (memory, *results)])

    for _ in range(150):
        steps = tuple(map(tuple, rng.integers(0, [6, 4, 4], (10, 3)).tolist()))
        body = functools.partial(run_random_steps, steps)
        assert outcome(sw.fuse(body), sw) == outcome(body, np), steps


def test_an_unused_index_is_still_checked():
    def body(x, i):
        x[i]
        return x + 1

    with pytest.raises(IndexError):
        sw.fuse(body)(sw.ones(3), sw.asarray([7]))


def test_an_unused_reshape_is_still_checked_for_other_strides():
    def body(x):
        sw.reshape(x, (6,), copy=False)
        return x + 1

    fused = sw.fuse(body)
    fused(sw.ones((2, 3)))
    with pytest.raises(ValueError, match="copy"):
        fused(sw.ones((3, 2)).T)


def test_nans_with_different_payloads_are_different_constants():
    bits = [0x7FF8000000000001, 0x7FF8000000000002]
    first, second = np.array(bits).view(np.float64).tolist()
    fused = sw.fuse(lambda x: sw.concat([sw.full_like(x, first), sw.full_like(x, second)]))
    assert np.asarray(fused(sw.ones(1))).view(np.int64).tolist() == bits


def test_a_loop_binds_its_state_and_computes_its_counter_in_place(stages):
    found = stages(lambda x: sw.fori_loop(0, 9, lambda i, x: x * i, x), 8)
    assert found["fused"] == text("""
        bind s1 = s0:float32[8:1]
        for f0 in range(0, 9)
        for i0 < 8:
          t0 = f0
          t1 = float32(t0)
          t2 = s1[i0]
          t3 = multiply(t2, t1)
          s4[i0] = t3
        bind s1 = s4:float32[8:1]
        end
    """)
    assert found["plan"] == text("""
        bind s1 = s0:float32[8:1]
        for f0 in range(0, 9)
        acquire s4
        launch fori_loop, astype, multiply: s1 -> s4
        bind s1 = s4:float32[8:1]
        release s4
        end
    """)


def test_nothing_fuses_across_the_edge_of_a_branch(stages):
    def body(x):
        y = sw.exp(x)
        return sw.cond(sw.max(x), lambda: sw.sin(y), lambda: x) + 1

    steps = stages(body, 8)["plan"][0].partition("\ns1: ")[0]
    assert [steps] == text("""
        acquire s3
        launch exp: s0 -> s1
        launch max, cond: s0 -> s3
        if s3:bool[]
        release s3
        acquire s4
        launch sin: s1 -> s4
        bind s5 = s4:float32[8:1]
        release s4
        else
        bind s5 = s0:float32[8:1]
        end
        launch add: s5 -> s6
        release s5
    """)


def test_what_a_loop_reads_from_outside_shares_no_memory_with_its_temporaries(stages):
    def body(x):
        y = sw.exp(x)
        return sw.fori_loop(0, 9, lambda i, x: sw.sort(sw.sort(x + y) * 2) * 3, x)

    plan = stages(body, 64)["plan"][0]
    (outer,) = re.findall(r"launch exp: s0 -> (s\d+)", plan)
    places = dict(re.findall(r"^(s\d+): \d+ bytes (.*)", plan, flags=re.M))
    own = places.pop(outer)
    assert own not in places.values() and len(set(places.values())) < len(places)
