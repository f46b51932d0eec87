"""Questions about dtypes and shapes, against NumPy, and PyTorch for bfloat16."""

import itertools

import numpy as np
import pytest
import torch

import stridewise as sw
from support import DTYPES, INTEGERS, STORAGE_DTYPES

NAMES = [*DTYPES, *STORAGE_DTYPES]
KINDS = [
    "bool",
    "signed integer",
    "unsigned integer",
    "integral",
    "real floating",
    "complex floating",
    "numeric",
]


def dtype(name):
    return getattr(sw, str(name))


def test_result_type_of_three_dtypes_in_any_order():
    for names in itertools.product(NAMES, repeat=3):
        assert sw.result_type(*map(dtype, names)) == dtype(np.result_type(*names)), names


def test_result_type_of_arrays_and_numbers(cpu):
    for name, number in itertools.product(NAMES, [True, 1, 1000, 1.5, 1j]):
        expected = dtype(np.result_type(name, number))
        assert sw.result_type(number, sw.empty(2, dtype(name), device=cpu)) == expected
        assert sw.result_type(dtype(name), number) == expected


def test_a_float_argument_of_a_fused_function_is_a_number(cpu):
    fused = sw.fuse(lambda x, scale: sw.astype(x, sw.result_type(x, scale)))
    assert fused(sw.ones(2, sw.float32, device=cpu), 2.0).dtype == sw.float32


def test_bfloat16_promotes_as_in_pytorch_where_that_loses_nothing():
    for name in ["bool", "int8", "uint8", "float16", "float32", "float64", "complex64"]:
        expected = torch.promote_types(torch.bfloat16, getattr(torch, name))
        assert sw.result_type(sw.bfloat16, dtype(name)) == dtype(str(expected).split(".")[1])
    assert sw.result_type(sw.bfloat16, sw.int16) == sw.float32
    assert sw.result_type(sw.bfloat16, sw.int32) == sw.float64
    assert sw.result_type(sw.bfloat16, 1.5) == sw.bfloat16
    assert not sw.can_cast(sw.bfloat16, sw.float16)
    assert not sw.can_cast(sw.float16, sw.bfloat16)


def test_can_cast(cpu):
    for source, target in itertools.product(NAMES, repeat=2):
        expected = np.can_cast(source, target)
        assert sw.can_cast(dtype(source), dtype(target)) is expected
        assert sw.can_cast(sw.empty(1, dtype(source), device=cpu), dtype(target)) is expected


def test_isdtype():
    for name in NAMES:
        for kind in [*KINDS, *itertools.combinations(KINDS, 2), ()]:
            assert sw.isdtype(dtype(name), kind) is np.isdtype(np.dtype(name), kind)
        assert sw.isdtype(dtype(name), (sw.int8, "bool")) is (name in ("int8", "bool"))
    assert sw.isdtype(sw.bfloat16, "real floating")


@pytest.mark.parametrize("name", ["float32", "float64", "bfloat16", *STORAGE_DTYPES])
def test_finfo(name):
    expected = torch.finfo(torch.bfloat16) if name == "bfloat16" else np.finfo(name)
    for info in (sw.finfo(dtype(name)), sw.finfo(sw.empty(1, dtype(name)))):
        assert (info.bits, info.dtype) == (expected.bits, dtype(expected.dtype))
        for field in ("eps", "max", "min", "smallest_normal"):
            assert getattr(info, field) == float(getattr(expected, field))


@pytest.mark.parametrize("name", INTEGERS)
def test_iinfo(name):
    info, expected = sw.iinfo(dtype(name)), np.iinfo(name)
    assert (info.bits, info.min, info.max) == (expected.bits, expected.min, expected.max)
    assert info.dtype == dtype(name)


def test_broadcast_shapes():
    for shapes in [[], [()], [(3,)], [(2, 1), 3], [(5, 1, 0), (4, 1), (), (1,)]]:
        assert sw.broadcast_shapes(*shapes) == np.broadcast_shapes(*shapes)


@pytest.mark.parametrize(
    ("name", "arguments", "error", "message"),
    [
        ("result_type", [], ValueError, "at least one"),
        ("result_type", [sw.int8, None], TypeError, "must be a dtype"),
        ("can_cast", [1, sw.int8], TypeError, "must be a dtype"),
        ("isdtype", [sw.int8, ("integral", "whole")], ValueError, "unknown kind 'whole'"),
        ("finfo", [sw.int8], ValueError, "int8 is no floating-point"),
        ("iinfo", [sw.bool], ValueError, "bool is no integer"),
        ("broadcast_shapes", [(2,), (3,)], ValueError, "do not broadcast"),
        ("broadcast_shapes", [(-1,)], ValueError, "negative"),
        ("broadcast_shapes", [(1.5,)], TypeError, "integer"),
    ],
)
def test_bad_input(name, arguments, error, message):
    with pytest.raises(error, match=message):
        getattr(sw, name)(*arguments)
