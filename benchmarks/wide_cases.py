"""Draws the cases of the wide benchmark, and judges their results.

A case's name, such as `sum/mean-columns/float32/cache/7`, has its family, form, dtype, size and
seed. It alone decides the shapes and values, so the case can be run again by itself. A size is a
class or a number of elements.
"""

import itertools
import random
import re
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from families import FAMILIES
from families.form import DTYPE_CLASSES, Draw, Form, Host, Inputs

SIZES = {"small": (16, 999), "cache": (30_000, 500_000), "large": (1_000_000, 6_000_000)}
GPU_LARGE = (8_000_000, 32_000_000)
SIZE_TURNS = ["cache", "large", "small", "cache", "large"]
# Of an element's error, as a share of its magnitude plus the mean one; by the bytes of a float.
TOLERANCES = {2: 2e-3, 4: 1e-5, 8: 1e-11}


@dataclass(frozen=True)
class Case:
    family: str
    form: Form
    dtype: str
    size: str
    seed: int

    @property
    def name(self) -> str:
        return f"{self.family}/{self.form.name}/{self.dtype}/{self.size}/{self.seed}"

    def start_draw(self, gpu: bool) -> Draw:
        draw = Draw(np.random.default_rng(zlib.crc32(self.name.encode())), self.dtype, 0)
        if self.size not in SIZES:
            draw.size = int(self.size)
            return draw
        low, high = GPU_LARGE if gpu and self.size == "large" else SIZES[self.size]
        if self.form.costly and self.size == "large":
            high = low * 3 // 2
        draw.size = draw.between(low, high)
        return draw


def checked_size(text: str) -> str:
    fewest = SIZES["small"][0]
    if text not in SIZES and not (text.isdecimal() and int(text) >= fewest):
        raise ValueError(f"a size is {', '.join(SIZES)} or a number from {fewest}, not '{text}'")
    return text


def dtype_class(dtype: str) -> str:
    return next(name for name, dtypes in DTYPE_CLASSES.items() if dtype in dtypes)


def every_case(seed: int, sizes: Collection[str] = SIZES) -> Iterator[Case]:
    for family, forms in FAMILIES.items():
        for form in forms:
            for dtype, size in itertools.product(form.dtypes, map(checked_size, sizes)):
                yield Case(family, form, dtype, size, seed)


def case_named(name: str) -> Case:
    parts = re.fullmatch(r".*/(\w+)/(\d+)", name)
    for case in every_case(int(parts[2]), [parts[1]]) if parts else ():
        if case.name == name:
            return case
    raise ValueError(f"there is no case '{name}'; a name is family/form/dtype/size/seed")


def matching(
    seed: int, families: Collection[str], dtypes: Collection[str], sizes: Collection[str], text: str
) -> list[Case]:
    return [
        case
        for case in every_case(seed, sizes)
        if case.family in families
        and (case.dtype in dtypes or dtype_class(case.dtype) in dtypes)
        and re.search(text, case.name)
    ]


def spread(
    cases: list[Case], levels: list[Callable[[Case], str]], rng: random.Random
) -> list[Case]:
    """Shuffles the cases so that the groups of each level take turns, however large they are."""
    if not levels:
        return rng.sample(cases, len(cases))
    groups: dict[str, list[Case]] = {}
    for case in cases:
        groups.setdefault(levels[0](case), []).append(case)
    queues = [spread(group, levels[1:], rng) for group in groups.values()]
    rng.shuffle(queues)
    return [case for turn in itertools.zip_longest(*queues) for case in turn if case]


def sample(cases: list[Case], count: int, seed: int) -> list[Case]:
    """Families count alike, as do a family's forms and a form's dtype classes."""
    rng = random.Random(seed)
    levels: list[Callable[[Case], str]] = [
        lambda case: case.family,
        lambda case: case.form.name,
        lambda case: dtype_class(case.dtype),
    ]
    sizes = SIZE_TURNS + sorted({case.size for case in cases} - SIZES.keys())
    queues = {
        size: iter(spread([case for case in cases if case.size == size], levels, rng))
        for size in dict.fromkeys([*SIZES, *sizes])
    }
    turns = (next(queues[size], None) for size in sizes * len(cases))
    return list(itertools.islice(filter(None, turns), count))


def aligned(array: Host) -> Host:
    """A copy that starts on a cache line, as each library's own arrays may."""
    memory = np.empty(array.nbytes + 64, np.uint8)
    start = -memory.ctypes.data % 64
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def define(text: str, parameters: Collection[str], variables: dict[str, Any]) -> Callable[..., Any]:
    """The function that a form's text spells."""
    *statements, result = text.split("; ")
    body = "; ".join([*statements, f"return {result}"])
    scope = dict(variables)
    exec(f"def case({', '.join(parameters)}): {body}", scope)
    function: Callable[..., Any] = scope["case"]
    return function


def parts_of(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple | list) else [result]


def types_of(results: list[Host]) -> str:
    return ", ".join(f"{x.dtype}{list(x.shape)}" for x in results)


def is_close(actual: Host, expected: Host, slack: float) -> bool:
    if actual.dtype.kind not in "fc":
        return False
    tolerance = slack * TOLERANCES[np.finfo(actual.dtype).bits // 8]
    limits = np.finfo(actual.dtype)
    scale = np.sum(abs(expected), dtype=np.float64, where=np.isfinite(expected)) / expected.size
    floor = tolerance * float(scale) + float(limits.smallest_subnormal)
    wide = np.promote_types(actual.dtype, np.float32)
    rounded = expected.astype(actual.dtype).astype(wide, copy=False)  # so it overflows alike
    return np.allclose(actual.astype(wide, copy=False), rounded, tolerance, floor, equal_nan=True)


class Problem:
    """A case with its inputs drawn, and NumPy's answer."""

    def __init__(self, case: Case, gpu: bool) -> None:
        draw, form = case.start_draw(gpu), case.form
        self.case, self.elements = case, draw.size
        self.inputs: Inputs = form.inputs(draw)
        spelling = form.spelling(draw) if callable(form.spelling) else form.spelling
        text, torch_text = (spelling, spelling) if isinstance(spelling, str) else spelling
        self.text = text.format(dtype=case.dtype, **self.inputs)
        self.torch_text = torch_text and torch_text.format(dtype=case.dtype, **self.inputs)
        self.numpy_text = form.numpy.format(**self.inputs) if form.numpy else self.text
        words = re.findall(r"(?<![.\w])\w+", self.text)
        self.arrays = {
            name: aligned(value)
            for name, value in self.inputs.items()
            if isinstance(value, np.ndarray) and name in words
        }
        self.inputs = {k: v for k, v in self.inputs.items() if not isinstance(v, np.ndarray)}
        self.inputs |= self.arrays
        self.expected = self.solve(self.operands())

    @property
    def shapes(self) -> str:
        return " ".join(f"{k}:{'x'.join(map(str, v.shape))}" for k, v in self.arrays.items())

    def operands(self) -> list[Host]:
        written = "x" if self.case.form.in_place else None
        return [aligned(x) if name == written else x for name, x in self.arrays.items()]

    def solve(self, operands: list[Host]) -> list[Host]:
        variables = {"xp": np, "rng": np.random.default_rng(0), "on": {}}
        with np.errstate(all="ignore"):
            result = define(self.numpy_text, self.arrays, variables)(*operands)
        return [np.asarray(part) for part in parts_of(result)]

    @cached_property
    def exact(self) -> list[Host]:
        """The answer in double precision, where NumPy's sums are accurate and its sorts right.

        With AVX-512, NumPy 2.5 leaves some arrays of float16 out of order.
        """
        wide = {"f": np.float64, "c": np.complex128}
        return self.solve([x.astype(wide.get(x.dtype.kind, x.dtype)) for x in self.operands()])

    def fault(self, results: list[Host]) -> str | None:
        """What is wrong with a contestant's results, if anything."""
        # Only widths count: PyTorch has signed sums of unsigned integers, which are as much work.
        if [x.itemsize for x in results] != [x.itemsize for x in self.expected]:
            return f"gives {types_of(results)}, not {types_of(self.expected)}"
        with np.errstate(all="ignore"):
            if all(map(self.agrees, results, self.expected)):
                return None
            if all(map(self.agrees, results, self.exact)):
                return None
        return f"gives {types_of(results)} that differs from NumPy's {types_of(self.expected)}"

    def agrees(self, actual: Host, expected: Host) -> bool:
        form = self.case.form
        if actual.shape != expected.shape:
            return False
        if np.array_equal(actual, expected):
            return True
        if form.agrees:
            return form.agrees(actual, expected, self.inputs)
        return is_close(actual, expected, form.slack)
