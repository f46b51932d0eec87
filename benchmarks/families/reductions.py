"""Reductions and scans, over every placement of axes."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from families.form import (
    ALL,
    BOOL,
    FLOATS,
    INEXACT,
    NUMBERS,
    REALS,
    WIDE_FLOATS,
    Draw,
    Form,
    Host,
    Inputs,
    Shape,
    Spelling,
    calls,
    forms,
    suffixed,
)

type Placement = Callable[[Draw], tuple[Shape, int | tuple[int, ...] | None]]

ONE_AXIS: dict[str, Placement] = {
    "vector": lambda d: ((d.size,), 0),
    "tiny-rows": lambda d: (d.rows(2, 16), 1),
    "short-rows": lambda d: (d.rows(17, 300), 1),
    "long-rows": lambda d: (d.rows(301, 100_000), 1),
    "few-columns": lambda d: (d.rows(2, 16), 0),
    "columns": lambda d: (d.rows(17, 5000), 0),
    "short-columns": lambda d: (d.rows(2, 16)[::-1], 0),
    "middle": lambda d: (d.shape(3), 1),
}
ANY_AXES: dict[str, Placement] = ONE_AXIS | {
    "outer-axes": lambda d: (d.shape(3), (0, 2)),
    "two-of-four": lambda d: (d.shape(4), d.choice([(0, 1), (1, 2), (1, 3), (2, 3), (0, 2)])),
}


def over(
    placements: Mapping[str, Placement],
    values: Callable[[Draw, Shape], Host],
    dtypes: Sequence[str],
    spellings: Mapping[str, Spelling],
    slack: float = 1,
) -> list[Form]:
    """Each spelling for each placement of its `{axis}`."""

    def inputs_for(place: Placement) -> Callable[[Draw], Inputs]:
        def inputs(d: Draw) -> Inputs:
            shape, axis = place(d)
            return {"x": values(d, shape), "axis": axis}

        return inputs

    return [
        form
        for name, place in placements.items()
        for form in forms(inputs_for(place), dtypes, suffixed(spellings, name), slack=slack)
    ]


def signs(d: Draw, shape: Shape) -> Host:
    """Their products stay in range."""
    return np.where(d.mask(shape, 0.5), 1, -1).astype(d.dtype)


def rarely_true(d: Draw, shape: Shape) -> Host:
    """The share decides how soon a search can end."""
    return d.mask(shape, d.choice([0, 1e-4, 0.3])).astype(d.dtype)


def rarely_false(d: Draw, shape: Shape) -> Host:
    return np.logical_not(rarely_true(d, shape)).astype(d.dtype)


def with_nans(d: Draw, shape: Shape) -> Host:
    """They lie apart, so that no line has only NaNs."""
    values = d.array(shape, 1, 2)
    values[(slice(None, None, 2),) * len(shape)] = np.nan
    return values


def signs_with_nans(d: Draw, shape: Shape) -> Host:
    return np.where(d.mask(shape, 0.1), np.nan, signs(d, shape))


def along(names: str) -> dict[str, Spelling]:
    return calls("x, axis={axis}", names)


EXTREMES: dict[str, Spelling] = {
    name: (f"xp.{name}(x, axis={{axis}})", f"xp.a{name}(x, {{axis}})") for name in ("max", "min")
}
SPREADS: dict[str, Spelling] = {
    name: (f"xp.{name}(x, axis={{axis}})", f"xp.{name}(x, {{axis}}, correction=0)")
    for name in ("var", "std")
}
PLAIN_AXES = {name: ONE_AXIS[name] for name in ("vector", "short-rows", "columns")}

FAMILIES = {
    "sum": [
        *over(ANY_AXES, Draw.terms, ALL, along("sum")),
        *over(ANY_AXES, Draw.terms, NUMBERS, along("mean")),
        *over(PLAIN_AXES, signs, REALS, along("prod")),
    ],
    "extreme": over(ANY_AXES, Draw.array, REALS, EXTREMES),
    "statistic": [
        *over(ONE_AXIS, lambda d, shape: d.array(shape, -1, 1), INEXACT, SPREADS),
        *over(PLAIN_AXES, with_nans, WIDE_FLOATS, along("nansum nanmean nanmax nanvar nanargmax")),
        *over(PLAIN_AXES, signs_with_nans, WIDE_FLOATS, along("nanprod")),
        *over(PLAIN_AXES, Draw.terms, WIDE_FLOATS, along("trapezoid")),
    ],
    "argmax": [
        *over(ONE_AXIS, Draw.array, REALS, along("argmax argmin")),
        *over(PLAIN_AXES, rarely_true, BOOL, {"first-true": "xp.argmax(x, axis={axis})"}),
    ],
    "any": [
        *over(ONE_AXIS, rarely_true, BOOL, along("any")),
        *over(ONE_AXIS, rarely_false, BOOL, along("all")),
        *over(PLAIN_AXES, rarely_true, REALS, {"any-number": "xp.any(x, axis={axis})"}),
        *over(PLAIN_AXES, Draw.array, BOOL + REALS, along("count_nonzero")),
        *forms(lambda d: {"x": d.array(d.shape(2))}, ALL, {"count": "xp.count_nonzero(x)"}),
    ],
    "scan": [
        *over(ONE_AXIS, Draw.terms, ALL, along("cumsum"), slack=10),
        *over(PLAIN_AXES, signs, REALS, along("cumprod")),
        *over(PLAIN_AXES, Draw.array, NUMBERS, along("diff")),
        *over(PLAIN_AXES, with_nans, WIDE_FLOATS, along("nancumsum"), slack=10),
        *over(PLAIN_AXES, Draw.array, FLOATS, {
            "gradient": ("xp.gradient(x, axis={axis})", "xp.gradient(x, dim={axis})[0]"),
        }),
    ],
}  # fmt: skip
