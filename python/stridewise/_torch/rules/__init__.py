"""The table from ATen's ops to ours, which these modules fill by topic."""

from stridewise._torch.rules import (  # noqa: F401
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
