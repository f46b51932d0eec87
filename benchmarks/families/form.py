"""What the tables are made of. A family is a list of forms, and a form is a line of NumPy code:

    def rows(d: Draw) -> Inputs:
        return {"x": d.array(d.rows(2, 40)), "k": d.between(1, 3)}

    FAMILIES = {"scan": forms(rows, NUMBERS, {"diff": "xp.diff(x, {k})"})}

`xp` is a contestant's module, `rng` its random generator, and `**on` names its device. Inputs that
are arrays become variables, and the others are written into the text, as is `{dtype}`. Statements
are separated by "; ", and the last is the result. PyTorch runs the same text, or the second of a
pair; with None there it takes no part.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Host = NDArray[Any]
type Inputs = dict[str, Any]
type Shape = tuple[int, ...]
type Spelling = str | tuple[str, str | None]

DTYPE_CLASSES = {
    "bool": ("bool",),
    "8-bit": ("int8", "uint8"),
    "16-bit": ("int16", "uint16"),
    "32-bit": ("int32", "uint32"),
    "64-bit": ("int64", "uint64"),
    "float16": ("float16",),
    "float32": ("float32",),
    "float64": ("float64",),
    "complex": ("complex64", "complex128"),
}
BOOL = DTYPE_CLASSES["bool"]
SIGNED = ("int8", "int16", "int32", "int64")
INTEGERS = (*SIGNED, "uint8", "uint16", "uint32", "uint64")
WIDE_FLOATS = ("float32", "float64")
FLOATS = ("float16", *WIDE_FLOATS)
COMPLEX = DTYPE_CLASSES["complex"]
INEXACT = FLOATS + COMPLEX
REALS = INTEGERS + FLOATS
NUMBERS = REALS + COMPLEX
ALL = BOOL + NUMBERS


class Draw:
    """The source of one case's shapes and values. Its largest array has about `size` elements."""

    def __init__(self, rng: np.random.Generator, dtype: str, size: int) -> None:
        self.rng, self.dtype, self.size = rng, np.dtype(dtype), size

    def between(self, low: int, high: int) -> int:
        """Every order of magnitude is as likely as any other. Both ends are included."""
        return int(math.exp(self.rng.uniform(math.log(low), math.log(max(low, high) + 1))))

    def choice[T](self, options: Sequence[T]) -> T:
        return options[int(self.rng.integers(len(options)))]

    def rows(self, shortest: int, longest: int) -> Shape:
        """A matrix with at least two rows, whose length is in this range if the size allows."""
        longest = min(longest, self.size // 2)
        length = self.between(min(shortest, longest), longest)
        return (self.size // length, length)

    def shape(self, rank: int) -> Shape:
        """Sides of 2 or more that differ by a small factor. A small size lowers the rank."""
        sides, left = [], float(self.size)
        for remaining in range(min(rank, self.size.bit_length() - 1), 1, -1):
            even = left ** (1 / remaining)
            side = min(even * self.rng.uniform(0.6, 1.6), left / 2 ** (remaining - 1))
            sides.append(max(int(side), 2))
            left /= sides[-1]
        return (*sides, max(int(left), 2))

    def array(self, shape: Shape | int, low: float = -100, high: float = 100) -> Host:
        """Uniform values, as far as the dtype has them. Half of all bools are true."""
        if self.dtype.kind == "b":
            return self.mask(shape, 0.5)
        if self.dtype.kind in "iu":
            limits = np.iinfo(self.dtype)
            ends = max(math.ceil(low), limits.min), min(math.floor(high), limits.max)
            return self.rng.integers(*ends, shape, self.dtype, endpoint=True)
        precision = np.float64 if self.dtype in (np.float64, np.complex128) else np.float32
        values: Host = self.rng.random(shape, precision) * (high - low) + low
        if self.dtype.kind == "c":
            values = values + 1j * (self.rng.random(shape, precision) * (high - low) + low)
        return values.astype(self.dtype, copy=False)

    def terms(self, shape: Shape | int) -> Host:
        """Values whose sums neither cancel nor, in float16, overflow."""
        return self.array(shape, 0, 100 if self.dtype.kind in "iu" else 1 / 256)

    def mask(self, shape: Shape | int, share: float) -> Host:
        return self.rng.random(shape, np.float32) < share

    def indices(self, shape: Shape | int, extent: int) -> Host:
        return self.rng.integers(extent, size=shape)


@dataclass(frozen=True)
class Form:
    name: str
    spelling: Spelling | Callable[[Draw], Spelling]
    inputs: Callable[[Draw], Inputs]
    dtypes: Sequence[str]
    numpy: str | None = None  # NumPy's text, where it lacks the op or has a much faster way
    fused: bool = False
    in_place: bool = False  # It writes to x, of which each contestant then has its own copy.
    costly: bool = False  # A peer takes tens of nanoseconds an element, so large cases are smaller.
    slack: float = 1  # multiplies the tolerance
    # Where several results are right: whether one is as good as NumPy's, given the inputs.
    agrees: Callable[[Host, Host, Inputs], bool] | None = None


def forms(
    inputs: Callable[[Draw], Inputs],
    dtypes: Sequence[str],
    spellings: Mapping[str, Spelling | Callable[[Draw], Spelling]],
    **options: Any,
) -> list[Form]:
    return [Form(name, text, inputs, dtypes, **options) for name, text in spellings.items()]


def calls(arguments: str, names: str) -> dict[str, Spelling]:
    """For each of the names, a call of that function with these arguments."""
    return {name: f"xp.{name}({arguments})" for name in names.split()}


def suffixed(spellings: Mapping[str, Spelling], suffix: str) -> dict[str, Spelling]:
    return {f"{name}-{suffix}": text for name, text in spellings.items()}


def arrays(names: str, low: float = -100, high: float = 100, rank: int = 0) -> Any:
    """Inputs of one shape, of this rank or else of one from 1 to 3."""

    def inputs(d: Draw) -> Inputs:
        shape = d.shape(rank or d.between(1, 3))
        return {name: d.array(shape, low, high) for name in names.split()}

    return inputs


def rows_of(shortest: int, longest: int) -> Callable[[Draw], Inputs]:
    return lambda d: {"x": d.array(d.rows(shortest, longest))}
