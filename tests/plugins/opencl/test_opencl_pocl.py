"""A cross-section of the Python suite on PoCL, which takes too long over a kernel for all of it."""

from runs import run_tests


def test_on_pocl():
    tests = [
        "python/test_buffers_and_lists.py::test_random_byte_ranges",
        "python/test_devices.py::test_random_hazards_without_waits",
        "python/test_fuse.py::test_nearest_neighbours",
        "python/test_fuse.py::test_softmax",
        "python/test_half.py::test_a_fused_chain_rounds_after_each_op",
        "python/test_half.py::test_every_float16_widens_exactly",
        "python/test_native.py::test_opencl_argument_kinds",
        "python/test_native.py::test_opencl_takes_several_views_of_one_array",
        "python/test_native.py::test_views_at_offsets",
        "python/test_process.py::test_threads_share_a_device_and_a_fused_function",
        "python/test_reductions.py::test_ties_go_to_the_first",
        "python/test_special_values.py::test_binary_functions[opencl-float32]",
        "python/test_special_values.py::test_integers_never_trap[opencl-int32]",
        "python/test_writes.py::test_overlap_between_dtypes",
    ]
    run_tests(tests, "pocl")
