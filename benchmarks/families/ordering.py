"""Sorts, searches, sets, histograms and order statistics."""

from collections.abc import Callable
from typing import Any

import numpy as np

from families.form import (
    REALS,
    SIGNED,
    WIDE_FLOATS,
    Draw,
    Form,
    Host,
    Inputs,
    Shape,
    Spelling,
    forms,
    rows_of,
    suffixed,
)

LINES: dict[str, Callable[[Draw], tuple[Shape, int]]] = {
    "vector": lambda d: ((d.size,), 0),
    "short-rows": lambda d: (d.rows(3, 40), 1),
    "rows": lambda d: (d.rows(41, 5000), 1),
    "columns": lambda d: (d.shape(2), 0),
}


def keys(d: Draw, shape: Shape | int) -> Host:
    limit = 2**31 if d.dtype.kind in "iu" else 1000
    return d.array(shape, -limit, limit)


def along_lines(dtypes: tuple[str, ...], texts: dict[str, Spelling], **options: Any) -> list[Form]:
    def inputs_for(line: str) -> Callable[[Draw], Inputs]:
        def inputs(d: Draw) -> Inputs:
            shape, axis = LINES[line](d)
            return {"x": keys(d, shape), "axis": axis, "k": shape[axis] // 3}

        return inputs

    return [
        form
        for line in LINES
        for form in forms(inputs_for(line), dtypes, suffixed(texts, line), costly=True, **options)
    ]


def same_parts(actual: Host, expected: Host, inputs: Inputs) -> bool:
    """The order within each part of a partition is free."""
    axis, k = inputs["axis"], inputs["k"]
    parts = zip(
        *(np.split(x.astype(float), [k, k + 1], axis) for x in (actual, expected)), strict=True
    )
    return all(np.array_equal(np.sort(a, axis), np.sort(b, axis)) for a, b in parts)


def same_parts_by_index(actual: Host, expected: Host, inputs: Inputs) -> bool:
    a, b = (np.take_along_axis(inputs["x"], i, inputs["axis"]) for i in (actual, expected))
    return same_parts(a, b, inputs)


def nearly_same_counts(actual: Host, expected: Host, _: Inputs) -> bool:
    """Rounding decides the bin of a value on an edge."""
    return bool(abs(actual - expected).sum() <= 2 + 1e-4 * expected.sum())


def haystack(shortest: int, longest: int) -> Callable[[Draw], Inputs]:
    def inputs(d: Draw) -> Inputs:
        ordered = np.unique(keys(d, d.between(min(shortest, d.size), min(longest, d.size))))
        return {"x": keys(d, d.size), "ordered": ordered, "f": d.array(len(ordered), 1, 2)}

    return inputs


def repeats(fewest: int, most: int) -> Callable[[Draw], Inputs]:
    def inputs(d: Draw) -> Inputs:
        kinds = keys(d, d.between(min(fewest, d.size), min(most, d.size)))
        return {"x": d.rng.choice(kinds, d.size), "some": kinds[::2].copy()}

    return inputs


def samples(d: Draw) -> Inputs:
    values = {name: d.array(d.size, 0, 1) for name in "xy"}
    return {**values, "bins": d.between(8, 1000), "edges": np.unique(d.array(100, 0, 1))}


def with_nans(d: Draw) -> Inputs:
    return {"x": np.where(d.mask(d.size, 0.1), np.nan, d.array(d.size))}


def labels(d: Draw) -> Inputs:
    return {"x": d.array(d.size, 0, d.between(4, d.size)), "w": d.rng.random(d.size)}


SEARCHES: dict[str, Spelling] = {"searchsorted": "xp.searchsorted(ordered, x)"}
INTERPOLATION: dict[str, Spelling] = {"interp": ("xp.interp(x, ordered, f)", None)}
SETS: dict[str, Spelling] = {
    "values": "xp.unique(x)",
    "counts": "xp.unique(x, return_counts=True)",
    "inverse": "xp.unique(x, return_inverse=True)",
    "isin": "xp.isin(x, some)",
}

FAMILIES = {
    "sort": along_lines(REALS, {
        # NumPy's default sort is its fastest, and differs from a stable one only in zeros and NaNs.
        "sort": ("xp.sort(x, axis={axis})", "xp.sort(x, dim={axis}).values"),
        "argsort": (
            "xp.argsort(x, axis={axis}, kind='stable')",
            "xp.argsort(x, dim={axis}, stable=True)",
        ),
    }),
    "search": [
        *forms(haystack(4, 300), REALS, suffixed(SEARCHES, "few"), costly=True),
        *forms(haystack(301, 10**6), REALS, suffixed(SEARCHES, "many"), costly=True),
        *forms(haystack(4, 10**5), ("float64",), INTERPOLATION, costly=True),
        *forms(haystack(4, 300), REALS, {
            "digitize": ("xp.digitize(x, ordered)", "xp.bucketize(x, ordered, right=True)"),
        }, costly=True),
    ],
    "unique": [
        *forms(repeats(4, 300), REALS, suffixed(SETS, "few"), costly=True),
        *forms(repeats(301, 10**6), REALS, suffixed(SETS, "many"), costly=True),
    ],
    "histogram": [
        *forms(samples, WIDE_FLOATS, {
            "even": ("xp.histogram(x, {bins}, (0, 1))[0]", "xp.histc(x, {bins}, 0, 1).long()"),
            "own-range": ("xp.histogram(x, {bins})[0]", "xp.histc(x, {bins}).long()"),
            "edges": ("xp.histogram(x, edges)[0]", "xp.histogram(x, edges)[0].long()"),
            "weights": (
                "xp.histogram(x, {bins}, (0, 1), weights=y)[0]",
                "xp.histogram(x, {bins}, range=(0, 1), weight=y)[0]",
            ),
            "plane": ("xp.histogram2d(x, y, 32, [(0, 1), (0, 1)])[0]", None),
        }, costly=True, agrees=nearly_same_counts),
        *forms(labels, (*SIGNED, "uint8", "uint16"), {
            "bincount": "xp.bincount(x)",
            "bincount-weights": "xp.bincount(x, w)",
        }),
    ],
    "order": [
        *along_lines(REALS, {
            "median": ("xp.median(x, axis={axis})", "xp.quantile(x, 0.5, {axis})"),
        }),
        *along_lines(WIDE_FLOATS, {"quantile": "xp.quantile(x, 0.9, axis={axis})"}, slack=10),
        *along_lines(REALS, {
            "partition": ("xp.partition(x, {k}, axis={axis})", None),
        }, agrees=same_parts),
        *along_lines(REALS, {
            "argpartition": ("xp.argpartition(x, {k}, axis={axis})", None),
        }, agrees=same_parts_by_index),
        *forms(rows_of(8, 10**6), REALS, {
            "top-k": ("xp.top_k(x, 8).values", "xp.topk(x, 8).values"),
        }, costly=True, numpy="xp.sort(xp.partition(x, -8)[:, -8:])[:, ::-1]"),
        *forms(samples, WIDE_FLOATS, {
            "percentiles": "xp.quantile(x, edges[::5])",
        }, costly=True, slack=10),
        *forms(with_nans, WIDE_FLOATS, {
            "nanmedian": ("xp.nanmedian(x)", "xp.nanquantile(x, 0.5)"),
        }, costly=True),
    ],
}  # fmt: skip
