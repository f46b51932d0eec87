"""Turns what NumPy accepts as a seed into the 64-bit key of a stream."""

import hashlib
import operator
import os
from collections.abc import Iterable
from typing import Any


def digest(*numbers: int) -> int:
    """A key that depends on all of the numbers, and on their order."""
    text = ",".join(map(hex, numbers)).encode()
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest())


def key_of(seed: Any) -> int:
    """An integer of up to 64 bits is its own key. None takes one from the operating system."""
    if seed is None:
        return int.from_bytes(os.urandom(8))
    seed = seed.tolist() if hasattr(seed, "tolist") else seed
    try:
        numbers = [operator.index(n) for n in (seed if isinstance(seed, Iterable) else [seed])]
    except TypeError:
        kind = type(seed).__name__
        raise TypeError(f"a seed is an integer, a sequence of them or None, not {kind}") from None
    if any(n < 0 for n in numbers):
        raise ValueError("a seed cannot be negative")
    return numbers[0] if len(numbers) == 1 and numbers[0] < 2**64 else digest(*numbers)
