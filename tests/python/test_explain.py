"""sw.explain shows the kernels of a fused function."""

import numpy as np
import pytest

import stridewise as sw
from support import Counters, assert_same, upload


def softmax(x):
    e = sw.exp(x - sw.max(x, axis=1, keepdims=True))
    return e / sw.sum(e, axis=1, keepdims=True)


def test_it_lists_the_kernels_that_a_call_runs_but_runs_none(cpu_or_gpu):
    fused, x = sw.fuse(softmax), upload(np.ones((8, 16), np.float32), cpu_or_gpu)
    counters = Counters(cpu_or_gpu)
    kernels = sw.explain(fused, x)
    assert counters["dispatches"] == counters["compiled_kernels"] == counters["loaded_kernels"] == 0
    assert_same(fused(x), np.full((8, 16), 1 / 16, np.float32))
    assert counters["dispatches"] == len(kernels)
    assert all(list(kernel) == ["name", "summary", "ir", "code"] for kernel in kernels)
    assert "exp" in " ".join(kernel["name"] for kernel in kernels)
    assert "result 0 (512 bytes)" in kernels[-1]["summary"]
    assert sw.explain(softmax, x) == kernels


def test_the_code_is_in_the_drivers_language(device, driver):
    x = upload(np.ones(8, np.float32), device)
    (kernel,) = sw.explain(lambda x, scale: x * scale + 1, x, scale=2.0)
    assert "multiply" in kernel["name"] and "add" in kernel["name"]
    assert kernel["summary"].startswith("reads array 0 (32 bytes); writes result 0 (32 bytes)")
    marks = {"vulkan": "GLCompute", "level-zero": "OpEntryPoint Kernel", "opencl": "kernel"}
    marks["cuda"] = ".entry"
    assert kernel["ir"] and marks.get(driver, kernel["ir"]) in kernel["code"]


def test_writes_are_shown_but_not_made():
    def bump(x):
        x += 1

    x = sw.zeros(4, dtype=sw.int32)
    (kernel,) = sw.explain(bump, x)
    assert "writes array 0 (16 bytes)" in kernel["summary"]
    assert x.tolist() == [0] * 4


def test_a_view_needs_no_kernel_and_a_method_gets_its_object():
    class Layer:
        @sw.fuse
        def apply(self, x):
            return -x

    x = sw.ones((2, 3))
    assert sw.explain(lambda x: x.T, x) == []
    assert [kernel["name"] for kernel in sw.explain(Layer().apply, x)] == ["negative"]


def test_errors_are_those_of_the_call():
    with pytest.raises(TypeError, match="explain takes a function, not int"):
        sw.explain(3)
    with pytest.raises(ValueError, match="broadcast"):
        sw.explain(lambda a, b: a + b, sw.ones(2), sw.ones(3))
    with pytest.raises(ZeroDivisionError):
        sw.explain(lambda x: 1 // 0, sw.ones(2))
