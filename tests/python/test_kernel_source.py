"""A kernel that is made from a function does what Python would do with it, or is refused."""

import ast
import functools
import importlib.util
import linecache
import pickle

import numpy as np
import pytest

import stridewise as sw

MODULE = """\
import math

SCALE = 2


def helper(x, shift=0):
    return x * SCALE + shift + math.floor(0.5)


def entry(out):
    out[0] = helper(5)
"""


def result_of(kernel):
    out = np.zeros(1, np.int64)
    kernel(out, grid=1)
    return out.item()


def expect(kernel, value):
    out = np.zeros(1, np.int64)
    kernel.__wrapped__(out)
    assert (result_of(kernel), out.item()) == (value, value)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "edited.py"


@pytest.fixture
def module(path):
    path.write_text(MODULE)
    spec = importlib.util.spec_from_file_location("edited", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def doubled(function):
    @functools.wraps(function)
    def wrapper(x):
        return 2 * function(x)

    return wrapper


def test_a_decorator_is_part_of_a_helper_and_of_a_kernel():
    @doubled
    @doubled
    def successor(x):
        return x + 1

    def then_negated(function):
        @functools.wraps(function)
        def wrapper(out):
            function(out)
            out[0] = -out[0]

        return wrapper

    @sw.kernel
    @then_negated
    def entry(out):
        out[0] = successor(4) + 100 * successor.__wrapped__(0)

    expect(entry, -220)


def test_wrappers_that_change_no_result_are_looked_through():
    def successor(x):
        return x + 1

    def store(out, value):
        out[0] = value

    cached, fused, inner = functools.cache(successor), sw.fuse(successor), sw.kernel(store)

    def entry(out):
        inner(out, cached(fused(1)))

    assert result_of(sw.kernel(entry)) == 3


def test_a_decorator_that_cannot_be_compiled_is_refused():
    def successor(x):
        return x + 1

    @functools.wraps(successor)
    def wrapper(*args, **kwargs):
        return 2 * successor(*args, **kwargs)

    class Doubled:
        __wrapped__ = staticmethod(successor)

        def __call__(self, x):
            return 2 * successor(x)

    def entry(out):
        out[0] = helper(1)

    helper = wrapper
    with pytest.raises(TypeError, match=r"'wrapper', which takes \*args .* decorates 'successor'"):
        sw.kernel(entry)
    helper = Doubled()
    with pytest.raises(TypeError, match="'helper', which is decorated with a Doubled"):
        sw.kernel(entry)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("import math", "\nimport math"),
        ("x * SCALE", "x + SCALE"),
        ("(5)", "(5.0)"),
        (", shift=0", ", shift"),
        ("entry(", "entry(("),
    ],
)
def test_a_file_that_was_edited_after_its_import_is_refused(module, path, old, new):
    path.write_text(MODULE.replace(old, new) + "\n")
    with pytest.raises(ValueError, match=r"has changed since it was imported|other defaults"):
        sw.kernel(module.entry)


def test_edits_that_leave_the_functions_alone_do_no_harm(module, path):
    path.write_text(MODULE.replace("SCALE = 2", "SCALE = 3").replace("=0", "=1"))
    kernel = sw.kernel(module.entry)
    expect(kernel, 10)


def test_a_notebook_cell_that_is_compiled_statement_by_statement(monkeypatch):
    name, scope = "<cell 1>", {}
    monkeypatch.setitem(linecache.cache, name, (len(MODULE), None, MODULE.splitlines(True), name))
    for statement in ast.parse(MODULE).body:
        exec(compile(ast.Module([statement], []), name, "exec"), scope)
    expect(sw.kernel(scope["entry"]), 10)


def test_each_kernel_keeps_the_values_that_it_was_made_with(module):
    kernels = [sw.kernel(module.entry) for module.SCALE in (2, 3, 4)]
    del module.helper
    assert [result_of(kernel) for kernel in kernels] == [10, 15, 20]
    assert result_of(pickle.loads(pickle.dumps(kernels[1]))) == 15
