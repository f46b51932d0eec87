"""The table from ATen's ops to ours, which these modules fill by topic."""

from stridewise._torch.rules import (  # noqa: F401
    attention,
    control,
    creation,
    elementwise,
    indexing,
    layers,
    pooling,
    reductions,
    scalars,
    shapes,
)
