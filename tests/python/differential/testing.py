import math

import numpy as np

from differential import Row

PAIRS = [
    ([1, 2], [1.0, 2.0]),
    ([1, 2], [1, 3]),
    ([1, 1], 1),
    ([1, 1], [1]),
    ([1.0], [1 + 5e-8]),
    ([1.0], [1 + 1e-6]),
    ([0.0], [1e-9]),
    ([math.nan, 1], [math.nan, 2]),
    ([math.nan], [math.nan]),
    ([math.nan], [1.0]),
    ([math.inf], [math.inf]),
    ([1.0], [math.inf]),
    (np.uint8([1]), np.uint8([2])),
    ([], []),
]
NESTS = [({"a": [1, "b"]}, {"a": (1, "b")}), ({"a": 1}, {"b": 1}), ([1], [1, 2]), (math.nan,) * 2]


def passes(assertion, *args, **kwargs):
    try:
        assertion(*args, **kwargs)
    except AssertionError:
        return False
    return True


def verdicts(xp, name, **options):
    assertion = getattr(xp.testing, name)
    return [passes(assertion, xp.asarray(a), b, **options) for a, b in PAIRS]


ROWS = [
    Row("testing", lambda xp: verdicts(xp, "assert_allclose"), fused=False),
    Row(
        "testing", lambda xp: verdicts(xp, "assert_allclose", atol=1, equal_nan=False), fused=False
    ),
    Row("testing", lambda xp: verdicts(xp, "assert_array_equal"), fused=False),
    Row("testing", lambda xp: verdicts(xp, "assert_array_equal", strict=True), fused=False),
    Row("testing", lambda xp: verdicts(xp, "assert_array_almost_equal"), fused=False),
    Row("testing", lambda xp: verdicts(xp, "assert_almost_equal"), fused=False),
    Row("testing", lambda xp: verdicts(xp, "assert_array_less"), fused=False),
    Row("testing", lambda xp: verdicts(xp, "assert_equal"), fused=False),
    Row(
        "testing",
        lambda xp: [passes(xp.testing.assert_equal, *pair) for pair in NESTS],
        fused=False,
    ),
]
