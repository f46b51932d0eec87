"""Views, copies, joins and padding."""

import itertools
from collections.abc import Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names.diagonals import diagonal
from stridewise._torch.examples import (
    example_of,
    formula_of,
    is_dense,
    memory_order,
    tensors_in,
    traced_value,
)
from stridewise._torch.rules.scalars import maximum, require
from stridewise._torch.rules.table import (
    RULES,
    Rule,
    Site,
    Size,
    Sizes,
    along,
    cast,
    is_fixed_at,
    plain,
    sited,
    with_axis,
    without_site,
)
from stridewise.lib.stride_tricks import sliding_window_view

# The cast of each rule's result is all that these need.
plain("alias clone detach lift_fresh_copy _to_copy")(lambda x: x)
RULES["prims.convert_element_type.default"] = without_site(lambda x, dtype: x)

plain("view")(_core.reshape)
plain("permute")(_core.permute_dims)
plain("unsqueeze")(_core.expand_dims)
plain("flip")(lambda x, axes: _core.flip(with_axis(x), axes))
plain("repeat")(_core.tile)
plain("diagonal")(diagonal)
plain("tril")(_core.tril)
plain("triu")(_core.triu)
plain("copy")(lambda x, source, non_blocking=False: _core.broadcast_to(source, x.shape))
plain("view_as_real")(lambda x: _core.stack([_core.real(x), _core.imag(x)], -1))
sited("view_as_complex")(lambda site, x: _reinterpret(site, x)[..., 0])


@sited("view.dtype")
def _reinterpret(site: Site, x: Array, dtype: Any = None) -> Array:
    return _core.reshape(x, x.shape, copy=True).view(site.dtype)


@plain("expand")
def _expand(x: Array, shape: Sizes, *, implicit: bool = False) -> Array:
    extents = [x.shape[i - len(shape)] if is_fixed_at(n, -1) else n for i, n in enumerate(shape)]
    return _core.broadcast_to(x, extents)


@sited("squeeze.dim squeeze.dims")
def _squeeze(site: Site, x: Array, axes: int | Sequence[int]) -> Array:
    """A program's ranks are fixed, so an extent that varies must be 1 only if it was so traced."""
    named = [axes] if isinstance(axes, int) else axes
    extents = {axis: site.examples[0].shape[axis] for axis in named if x.ndim}
    ones = [axis for axis, extent in extents.items() if traced_value(extent) == 1]
    for axis, extent in extents.items():
        if not isinstance(formula_of(extent), int):
            agrees = x.shape[axis] == 1 if axis in ones else x.shape[axis] != 1
            verb = "is" if axis in ones else "is not"
            message = f"squeeze was exported for an axis {axis} whose extent {verb} 1"
            require(agrees, message, site.context.device)
    return _core.squeeze(x, ones)


@plain("select.int")
def _select(x: Array, axis: int, index: Size) -> Array:
    return x[along(x, axis, index)]


@plain("slice.Tensor")
def _slice(x: Array, axis: int = 0, start: Size = None, stop: Size = None, step: Size = 1) -> Array:
    return x[along(x, axis, slice(start, stop, step))]


@plain("split_with_sizes")
def _split(x: Array, extents: Sizes, axis: int = 0) -> list[Array]:
    bounds = itertools.pairwise([0, *itertools.accumulate(extents)])
    return [_slice(x, axis, start, stop) for start, stop in bounds]


@plain("unfold")
def _unfold(x: Array, axis: int, size: Size, step: Size) -> Array:
    if x.ndim == 0:
        return x[None][:size]
    return _slice(sliding_window_view(x, size, axis), axis % x.ndim, step=step)  # type: ignore[no-any-return]


def _is_users_view_of_input(site: Site) -> bool:
    """PyTorch's decompositions call `as_strided` too, and mean an offset within the tensor."""
    inputs = tensors_in([*map(example_of, site.node.graph.find_nodes(op="placeholder"))])
    memory = site.examples[0].untyped_storage()
    is_users = str(site.node.meta.get("original_aten")) == str(site.node.target)
    return is_users and any(x.untyped_storage() is memory for x in inputs)


@sited("as_strided")
def _as_strided(site: Site, x: Array, shape: Sizes, strides: Sizes, offset: Size = None) -> Array:
    """The strides refer to the layout that PyTorch would have given x."""
    example = site.examples[0]
    if not is_dense(example) or traced_value(example.storage_offset()) != 0:
        raise NotImplementedError("its tensor is a part of some larger memory")
    if offset is not None and _is_users_view_of_input(site):
        raise NotImplementedError("its offset depends on where an input lies in its memory")
    memory = _core.reshape(_core.permute_dims(x, memory_order(example)), -1)
    try:
        return _core.affine_view(memory[offset:], shape, [[stride] for stride in strides])
    except ValueError as error:
        raise NotImplementedError("it reaches beyond its tensor") from error


def _scattering(view: Rule) -> Rule:
    """A rule that gives a copy of x, with other values in a view of it."""

    def rule(x: Array, values: Array, *arguments: Any) -> Array:
        result = _core.copy(x)
        view(result, *arguments)[...] = cast(values, x.dtype)
        return result

    return rule


plain("slice_scatter")(_scattering(_slice))
plain("select_scatter")(_scattering(_select))


@plain("diagonal_scatter")
def _diagonal_scatter(
    x: Array, values: Array, offset: int = 0, first: int = 0, second: int = 1
) -> Array:
    result, steps = _core.copy(x), _core.arange(values.shape[-1], device=x.device)
    matrices = _core.moveaxis(result, (first, second), (-2, -1))
    matrices[..., steps + max(-offset, 0), steps + max(offset, 0)] = values
    return result


@sited("cat")
def _cat(site: Site, arrays: Sequence[Array], axis: int = 0) -> Array:
    # PyTorch skips empty vectors, whatever the rank of the others.
    kept = [x for x in arrays if x.ndim > 1 or not is_fixed_at(x.shape[0], 0)]
    return _core.concat([cast(x, site.dtype) for x in kept], axis) if kept else arrays[0]


@plain("constant_pad_nd")
def _pad(x: Array, widths: Sizes, value: Any = 0) -> Array:
    pairs = [(0, 0)] * (x.ndim - len(widths) // 2) + list(itertools.batched(widths, 2))[::-1]
    added = [(maximum(before, 0), maximum(after, 0)) for before, after in pairs]
    fill = _core.full((), value, x.dtype, device=x.device)
    x = _core.pad(x, added, "constant", fill) if x.ndim else x
    for axis, (before, after) in enumerate(pairs):  # A negative width crops.
        if not all(isinstance(width, int) and width >= 0 for width in (before, after)):
            x = _slice(x, axis, maximum(-before, 0), x.shape[axis] - maximum(-after, 0))
    return x
