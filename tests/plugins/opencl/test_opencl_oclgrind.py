"""Each kind of kernel under Oclgrind, which finds data races, stray accesses and misused calls."""

import pytest
from runs import run_program, run_tests

# Teams of each size, reductions in one pass and in two, and rows that end within a workgroup.
REDUCTIONS = """
    rng = np.random.default_rng(0)
    for shape, axis in [((3, 5), 1), ((7, 70), 1), ((2, 1100), 1), (40_000, 0), ((150, 9), 0)]:
        values = rng.integers(-99, 99, shape, np.int32)
        x = sw.asarray(values)
        for name in ("sum", "argmax"):
            actual, expected = getattr(sw, name)(x, axis=axis), getattr(np, name)(values, axis)
            assert actual.tolist() == expected.tolist()
"""

# Several rows in a workgroup, and rows of several tiles that end within one.
SORTS_AND_SCANS = """
    rng = np.random.default_rng(0)
    for shape, axis in [((7, 70), 1), ((150, 9), 0), (4700, 0)]:
        values = rng.integers(-99, 99, shape, np.int32)
        x = sw.asarray(values)
        for name in ("sort", "argsort"):
            expected = getattr(np, name)(values, axis, stable=True)
            assert getattr(sw, name)(x, axis=axis).tolist() == expected.tolist()
        assert sw.cumulative_sum(x, axis=axis).tolist() == np.cumsum(values, axis).tolist()
"""


def test_reductions():
    run_program(REDUCTIONS, "oclgrind")


def test_sorts_and_scans():
    run_program(SORTS_AND_SCANS, "oclgrind")


def test_a_race_fails_the_run():
    with pytest.raises(AssertionError, match="data race at local memory"):
        run_program("sw.sum(sw.ones(2000)).item()", "oclgrind", "no-barriers")


def test_a_cross_section_of_the_python_suite():
    tests = [
        "python/test_buffers_and_lists.py::test_single_bytes",
        "python/test_fuse.py::test_many_arguments",
        "python/test_fuse.py::test_softmax",
        "python/test_half.py::test_a_fused_chain_rounds_after_each_op",
        "python/test_indexing.py::test_take_along_axis",
        "python/test_special_values.py::test_binary_functions[opencl-float32]",
        # Oclgrind lacks the instruction that Clang makes of a signed abs.
        "python/test_special_values.py::test_integers_never_trap[opencl-uint32]",
        "python/test_writes.py::test_neighbours_within_a_word",
        "python/test_writes.py::test_out_leaves_the_gaps_untouched",
        "python/test_writes.py::test_overlap_between_dtypes",
    ]
    run_tests(tests, "oclgrind")
