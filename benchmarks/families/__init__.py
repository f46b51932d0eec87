"""The tables of the wide benchmark. `form.py` says how to read one, and how to add a family."""

from families import (
    elementwise,
    fourier,
    fused,
    generation,
    linalg,
    movement,
    ordering,
    products,
    reductions,
)
from families.form import Form

FAMILIES: dict[str, list[Form]] = {
    name: forms
    for table in (
        elementwise,
        movement,
        reductions,
        ordering,
        products,
        linalg,
        fourier,
        generation,
        fused,
    )
    for name, forms in table.FAMILIES.items()
}
