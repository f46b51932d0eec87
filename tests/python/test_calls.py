"""Ops as Python functions: signatures, stubs, and the errors that bad arguments get."""

import inspect
import pickle
import re
import runpy
import sys

import numpy as np
import pytest

import stridewise as sw
from support import ROOT, Counters


def test_signatures_and_docstrings():
    assert str(inspect.signature(sw.add)) == "(x1, x2, *, out=None)"
    assert (
        str(inspect.signature(sw.sum)) == "(x, axis=None, dtype=None, *, keepdims=False, out=None)"
    )
    assert str(inspect.signature(sw.astype)) == "(x, dtype, *, copy=True, device=None, out=None)"
    assert list(inspect.signature(sw.asarray).parameters)[:3] == ["obj", "dtype", "order"]
    assert (sw.sum.__name__, sw.sum.__module__) == ("sum", "stridewise")
    assert "sum" in sw.sum.__doc__.lower()
    assert pickle.loads(pickle.dumps(sw.sum)) is sw.sum


def test_options_go_only_by_name():
    options = {"copy", "correction", "descending", "device", "endpoint", "include_initial"}
    options |= {"indexing", "invert", "keepdims", "out", "read_only", "seed", "stable", "wrap"}
    options |= {"length", "low", "method", "skip_nan"}
    options |= {"complete", "full_matrices", "lower", "unit_diagonal", "upper"}
    own_options = {
        ("attention", "causal"),
        ("avg_pool", "ceil_mode"),
        ("conv", "transposed"),
        ("digitize", "right"),
        ("einsum", "dtype"),
        ("gradient", "axis"),
        *((name, "s") for name in ("fftn", "ifftn", "rfftn", "irfftn")),
        ("matmul", "dtype"),
        ("conv", "dtype"),
        ("max_pool", "ceil_mode"),
        ("top_k", "mode"),
    }
    for name in [*sw._core._ops, "asarray", "from_dlpack"]:
        by_name, function = False, getattr(sw, name, None) or getattr(sw._core, f"_{name}")
        for parameter in inspect.signature(function).parameters.values():
            by_name |= parameter.name in options or (name, parameter.name) in own_options
            assert (parameter.kind is parameter.KEYWORD_ONLY) == by_name, (name, parameter)


@pytest.mark.parametrize("name", ["empty", "empty_like", "index_add", "index_put", "put_window"])
def test_signatures_show_no_out_where_it_is_refused(name):
    assert "out" not in inspect.signature(getattr(sw, name)).parameters


def test_astype_that_has_nothing_to_do_gives_its_argument(device):
    x = sw.ones(2, sw.float32, device=device)
    assert sw.astype(x, x.dtype, copy=False) is x.astype("float32", copy=False) is x
    assert sw.astype(x, x.dtype, copy=False, device=device) is x
    assert sw.fuse(lambda x: sw.astype(x, x.dtype, copy=False) is x)(x) is True
    assert sw.astype(x, x.dtype) is not x
    assert sw.astype(x, sw.int32, copy=False).dtype == sw.int32
    other = sw.Device("local-task" if x.device == sw.Device("local-sync") else "local-sync")
    assert sw.astype(x, x.dtype, copy=False, device=other).device == other
    out = sw.zeros_like(x)
    assert sw.astype(x, x.dtype, copy=False, out=out) is out and out.tolist() == [1, 1]


def test_keywords_and_defaults():
    x = sw.asarray([[1, 2], [3, 4]])
    assert sw.sum(x, 0, keepdims=True, out=None).tolist() == [[4, 6]]
    assert sw.sum(keepdims=False, axis=[1], x=x).tolist() == [3, 7]
    assert sw.subtract(x2=1, x1=x[0]).tolist() == [0, 1]


def test_several_results_are_a_tuple_and_named_ones_have_fields():
    x = sw.asarray([3, 1, 3])
    assert [part.item() for part in sw.unstack(x)] == [3, 1, 3]
    assert type(sw.unstack(x[:1])) is type(sw.unstack(x[:0])) is tuple
    found = pickle.loads(pickle.dumps(sw.unique_counts(x)))
    assert type(found) is sw.UniqueCountsResult
    assert (found.values.tolist(), found.counts.tolist()) == ([1, 3], [1, 2])
    assert pickle.loads(pickle.dumps(sw.iinfo(np.uint64))) == (64, 2**64 - 1, 0, sw.uint64)


def test_variadic_parameters():
    assert str(inspect.signature(sw.meshgrid)) == "(*arrays, indexing='xy')"
    grids = sw.meshgrid(sw.ones(2), sw.ones(3), indexing="ij")
    assert [grid.shape for grid in grids] == [(2, 3)] * 2
    assert sw.broadcast_shapes((2, 1), [3], 1) == (2, 3)
    assert sw.result_type(sw.ones(1, sw.int8), np.uint8, np.dtype("int8"), 1) is sw.int16


def test_arrays_of_rank_0_serve_as_numbers():
    three = sw.asarray(3)
    assert sw.zeros(three).shape == (3,)
    assert sw.eye(three, np.array(2), k=np.int8(1)).shape == (3, 2)
    assert sw.var(sw.asarray([0.0, 0.0, 4.0, 4.0]), correction=three).item() == 16


def test_the_generated_files_are_current(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "python" / "scripts")
    script = runpy.run_path(str(ROOT / "python" / "scripts" / "update_ops.py"))
    for path, text in script["current_files"]().items():
        assert path.read_text(encoding="utf-8") == text, "run python/scripts/update_ops.py"
    stub = script["STUB"].read_text(encoding="utf-8")
    for owner in (sw._core, sw.Array, sw.Buffer, sw.Device, sw.DType, sw.List):
        for name in dir(owner):
            if not name.startswith("_"):
                assert re.search(rf"(def |class |\n *){name}[(:]", stub), name


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ("sw.add(x)", TypeError, "add.*x2"),
        ("sw.add(x, x, x, x)", TypeError, "add.*3"),
        ("sw.add(x, x1=x)", TypeError, "add.*x1"),
        ("sw.add(x, x, axis=0)", TypeError, "add.*axis"),
        ("sw.add(x, None)", TypeError, "add.*x2"),
        ("sw.add(x, '1')", TypeError, "add.*x2.*str"),
        ("sw.add(x, x, out=[])", TypeError, "add.*out"),
        ("sw.add(x, x, out=x[0])", ValueError, r"add.*\(2, 3\)"),
        ("x + x.T", ValueError, r"add.*\(2, 3\).*\(3, 2\)"),
        ("x & x", TypeError, "bitwise_and.*float32"),
        ("x + 'a'", TypeError, "str"),
        ("pow(x, 2, 3)", TypeError, "pow"),
        ("sw.sum({1, 2})", TypeError, "sum.*set"),
        ("sw.sum(x, axis=2)", IndexError, "sum.*2"),
        ("sw.sum(x, axis=2**32)", IndexError, f"sum.*{2**32}"),
        ("sw.sum(x, axis=(0, -2))", ValueError, "sum"),
        ("sw.sum(x, axis=0.0)", TypeError, "sum.*axis.*float"),
        ("sw.sum(x, axis=(0, None))", TypeError, "sum.*axis"),
        ("sw.sum(x, keepdims='yes')", TypeError, "sum.*keepdims"),
        ("sw.astype(x, None)", TypeError, "dtype"),
        ("sw.reshape(x, (4, 2))", ValueError, r"\(4, 2\)"),
        ("sw.reshape(x, (-1, -1))", ValueError, "-1"),
        ("sw.permute_dims(x, (0, 0))", ValueError, "permute_dims"),
        ("sw.permute_dims(x, (0,))", ValueError, "permute_dims"),
        ("sw.broadcast_to(x, (3,))", ValueError, r"\(2, 3\)"),
        ("sw.broadcast_to(x, (2**62, 2**62, 2, 3))", ValueError, str(2**62)),
        ("sw.zeros(-1, device=x.device)", ValueError, "-1"),
        ("sw.zeros((1,) * 33, device=x.device)", ValueError, "32"),
        ("sw.zeros((2**40, 2**40), device=x.device)", ValueError, str(2**40)),
        ("sw.zeros(2**64, device=x.device)", OverflowError, "int"),
        ("sw.full(2, 300, sw.int8, device=x.device)", OverflowError, "300"),
        ("sw.concat([x, {1}])", TypeError, "concat.*arrays.*set"),
        ("sw.stack(3)", TypeError, "stack.*arrays.*int"),
        ("sw.sort(x, axis=0.5)", TypeError, "sort.*axis"),
        ("sw.unstack(x, out=x)", TypeError, "unstack.*out"),
        ("sw.meshgrid(arrays=[x])", TypeError, "meshgrid.*arrays"),
        ("sw.meshgrid(x[0], indexing=1)", TypeError, "meshgrid.*indexing.*int"),
        ("sw.var(x, correction='1')", TypeError, "var.*correction.*str"),
        ("sw.result_type(x, object())", TypeError, "result_type.*object"),
        ("sw.reshape(x, -1, 1)", TypeError, "order must be.*not 1"),
        ("sw.take_window(x, 0, 1, 0, True)", TypeError, "take_window.*wrap by name"),
        ("sw.mean(x, 0, 1)", TypeError, "dtype: 1 is not"),
        ("sw.var(x, nothing=1)", TypeError, "var.*nothing"),
        ("sw.random_uniform(3, -1, 1)", TypeError, "random_uniform.*seed by name"),
        ("sw.random_normal(3)", TypeError, "random_normal needs.*seed"),
        ("sw.empty((2, 3), x.dtype, device=x.device, out=x)", TypeError, "empty.*out"),
        ("sw.empty_like(x, out=x)", TypeError, "empty_like.*out"),
        ("sw.index_put(x, [None], 5, out=x)", TypeError, "index_put.*out"),
        ("sw.index_add(x, sw.argmax(x), 5, out=x)", TypeError, "index_add.*out"),
        ("sw.index(x, sw.argmax(x, 1))", TypeError, "index: indices must be a list.*Array"),
        ("sw.index_put(x, sw.argmax(x, 1), 5)", TypeError, "index_put: indices must be a list"),
        ("sw.concat([x, x], axis=())", TypeError, "concat: axis must be an integer or None"),
        ("sw.zeros(2, 3)", TypeError, "zeros: dtype.*3"),
        ("sw.zeros(2, device=3)", TypeError, "zeros: device.*3"),
        ("sw.max(x[0], x[0])", TypeError, "max: axis"),
        ("x.to_device(None)", TypeError, "to_device: device must be.*None"),
        ("x.to_device(0)", TypeError, "to_device: device.*0"),
        ("sw.Array()", TypeError, "asarray"),
        ("sw.Array.__new__(sw.Array)", TypeError, "asarray"),
        ("object.__new__(sw.Array)", TypeError, "Array"),
        ("sw.Array.tolist(3)", TypeError, "tolist"),
        ("x.to_device('local-task', stream=1)", ValueError, "stream"),
    ],
)
def test_bad_input_names_its_cause_and_leaks_nothing(call, error, words, device):
    x = sw.ones((2, 3), sw.float32, device=device)
    counters, references = Counters(device), sys.getrefcount(x)
    with pytest.raises(error, match=words):
        eval(call, {"sw": sw, "x": x})
    assert counters["bytes_in_use"] <= 0
    assert sys.getrefcount(x) == references
    assert x.tolist() == [[1, 1, 1]] * 2


def test_an_argument_may_call_ops_while_it_is_converted():
    class Axis:
        def __index__(self):
            return (sw.asarray(3) - 2).item()

    assert sw.sum(sw.ones((2, 3)), axis=Axis(), keepdims=True).tolist() == [[3], [3]]


def test_a_cached_plan_serves_only_its_own_arguments():
    x = sw.ones((2, 3))
    for _ in range(2):
        assert sw.full_like(x, 2.0).tolist() != sw.full_like(x, 3.0).tolist()
        assert [sw.sum(x, axis=axis).shape for axis in (0, 1, (0, 1))] == [(3,), (2,), ()]
        assert sw.pad(x, [[1, 2], [0, 0]]).shape != sw.pad(x, [[0, 0], [1, 2]]).shape
        assert sw.var(sw.arange(3), correction=1.0).item() == 1
        assert sw.var(sw.arange(3), correction=2.0).item() == 2
        assert (x + x).shape == (2, 3)
        with pytest.raises(ValueError, match="mixes the devices"):
            x + sw.ones((2, 3), device="local-sync")


def test_a_slice_that_is_assigned_to_itself_takes_no_dispatch():
    x = sw.arange(4)
    before = x.device.properties["dispatches"]
    x[1:3] += 10
    assert x.device.properties["dispatches"] == before + 1
    x[::2] = x[:2]
    assert x.tolist() == [0, 11, 11, 3]
    frozen = sw.broadcast_to(x, (2, 4))
    with pytest.raises(ValueError, match="read-only"):
        frozen[0] = frozen[0]
