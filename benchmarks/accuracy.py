"""Prints the largest error of each real elementwise function, and what becomes of subnormals.

python benchmarks/accuracy.py --device local-task --device vulkan
"""

import argparse
import dataclasses
import sys
import zlib

import numpy as np

import stridewise as sw
from accuracy_cases import FUNCTIONS, Floats

DTYPES = ["float32", "float64"]


def ulp_errors(actual: Floats, exact: Floats) -> Floats:
    """Overflow counts as the number after the largest.

    A wrong sign, a missed zero, infinity or NaN and a false NaN are infinitely wrong.
    """
    info = np.finfo(actual.dtype)
    wide = np.float64 if actual.dtype == np.float32 else np.longdouble
    overflow = np.ldexp(wide(1), info.maxexp)
    size = np.minimum(np.abs(exact).astype(wide), overflow)
    exponent = np.clip(np.frexp(size)[1] - 1, info.minexp, info.maxexp - 1)
    distance = np.abs(np.minimum(np.abs(actual).astype(wide), overflow) - size)
    errors = np.ldexp(distance, info.nmant - exponent).astype(np.float64)
    errors[((exact == 0) | np.isinf(exact)) & (actual != exact)] = np.inf
    errors[np.signbit(actual) != np.signbit(exact)] = np.inf
    errors[np.isnan(actual) | np.isnan(exact)] = np.inf
    errors[np.isnan(actual) & np.isnan(exact)] = 0
    return np.asarray(errors)


@dataclasses.dataclass
class Worst:
    ulp: float
    operands: str


@dataclasses.dataclass
class Errors:
    """The worst case of each class. A device that flushes subnormals may fail the last two."""

    normal: Worst
    subnormal_operand: Worst  # with a result that is not subnormal
    subnormal_result: Worst


class Sample:
    """Operands for one function, and the results that they should give."""

    def __init__(self, name: str, dtype: str, count: int, seed: int = 0) -> None:
        function = FUNCTIONS[name]
        rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        tiny = np.finfo(dtype).tiny
        self.name = name
        with np.errstate(all="ignore"):
            self.operands = function.sampler(rng, np.dtype(dtype), count)
            # Signalling NaNs are outside the standard.
            self.operands = [np.where(np.isnan(x), np.nan, x) for x in self.operands]
            self.exact = function.expected(self.operands)
            inner = [function.intermediate(*self.operands)] if function.intermediate else []
        used = np.abs([*self.operands, *inner])
        self.has_subnormal = np.any((used != 0) & (used < tiny), axis=0)
        # A result that is within the bound of a subnormal may be computed as one.
        limit = tiny * (1 + function.bound * np.finfo(dtype).eps) if function.bound else tiny
        self.underflows = (self.exact != 0) & (np.abs(self.exact) <= limit)

    def measure(self, device: sw.Device) -> Errors:
        result = getattr(sw, self.name)(*(sw.asarray(x, device=device) for x in self.operands))
        with np.errstate(all="ignore"):
            errors = ulp_errors(np.asarray(result), self.exact)

        def worst(among: Floats) -> Worst:
            index = np.argmax(np.where(among, errors, -1))
            operands = ", ".join(float(x[index]).hex() for x in self.operands)
            return Worst(float(errors[index]) if among[index] else 0, operands)

        return Errors(
            worst(~self.has_subnormal & ~self.underflows),
            worst(self.has_subnormal & ~self.underflows),
            worst(self.underflows),
        )


def keeps_subnormals(device: sw.Device, dtype: str) -> bool:
    x = sw.asarray(np.full(1, np.finfo(dtype).smallest_subnormal), device=device)
    return bool(np.asarray(x + x)[0] != 0)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")
    print()


def report(devices: list[sw.Device], names: list[str], count: int) -> bool:
    """Returns whether every function kept its bound."""
    dtypes = {d.name: DTYPES if d.properties["float64"] else DTYPES[:1] for d in devices}
    errors: dict[tuple[str, str, str], Errors] = {}
    for name in names:
        for dtype in DTYPES:
            if able := [device for device in devices if dtype in dtypes[device.name]]:
                sample = Sample(name, dtype, count)
                errors |= {(d.name, dtype, name): sample.measure(d) for d in able}

    flushing = [
        (d.name, dtype)
        for d in devices
        for dtype in dtypes[d.name]
        if not keeps_subnormals(d, dtype)
    ]
    worst = {
        key: e.normal
        if key[:2] in flushing
        else max(e.normal, e.subnormal_operand, e.subnormal_result, key=lambda w: w.ulp)
        for key, e in errors.items()
    }

    def cell(device: str, name: str) -> str:
        ulps = [worst[device, dtype, name].ulp for dtype in dtypes[device]]
        return " / ".join(f"{np.ceil(ulp * 10) / 10:.1f}" if ulp else "0" for ulp in ulps)

    for device in devices:
        print(f"{device.name}: {device.properties['description']}")
    print("\nThe largest error in ULP, for float32 / float64:\n")
    rows = [[f"`{name}`", *(cell(device, name) for device in dtypes)] for name in names]
    print_table(["Function", *dtypes], rows)

    def failing(device: str, dtype: str, kind: str) -> str:
        ulps = {name: getattr(errors[device, dtype, name], kind).ulp for name in names}
        return ", ".join(name for name in names if ulps[name] > FUNCTIONS[name].bound) or "none"

    print("Where subnormals are flushed, and so left out above:\n" if flushing else "No flushing.")
    if flushing:
        kinds = ("subnormal_operand", "subnormal_result")
        rows = [[*key, *(failing(*key, kind) for kind in kinds)] for key in flushing]
        print_table(["Device", "Type", "Operands lost by", "Results lost by"], rows)

    failures = {key: w for key, w in worst.items() if w.ulp > FUNCTIONS[key[2]].bound}
    for (where, dtype, name), w in failures.items():
        print(f"Out of bounds on {where}: {dtype} {name}({w.operands}) errs by {w.ulp:.3g} ULP")
    return not failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", action="append", required=True, help="may be repeated")
    add("--function", action="append", choices=FUNCTIONS, help="by default all; may be repeated")
    add("--count", type=int, default=500_000, help="arguments for each function and type")
    options = parser.parse_args()
    devices = [sw.Device(name) for name in options.device]
    sys.exit(0 if report(devices, options.function or list(FUNCTIONS), options.count) else 1)


if __name__ == "__main__":
    main()
