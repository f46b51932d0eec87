"""New tensors: filled, counted and random."""

from typing import Any

from stridewise import _core
from stridewise._core import Array, DType
from stridewise._torch.rules.table import Rule, Site, Sizes, aten_names, cast, sited, widened

# The ops whose rules take a seed.
RANDOM: set[str] = set()


@sited("full")
def _full(site: Site, shape: Sizes, value: Any) -> Array:
    if site.dtype.kind == "u" and isinstance(value, int):
        value %= 1 << 8 * site.dtype.itemsize
    return _core.full(shape, value, site.dtype, device=site.context.device)


sited("full_like fill.Scalar")(lambda site, x, value: _full(site, x.shape, value))
sited("scalar_tensor")(lambda site, value: _full(site, (), value))
sited("empty.memory_format empty_strided empty_permuted")(
    lambda site, shape, *layout: _full(site, shape, 0)
)
sited("new_empty_strided")(lambda site, x, shape, strides: _full(site, shape, 0))


@sited("arange.start_step")
def _arange(site: Site, start: Any, stop: Any, step: Any = 1) -> Array:
    bounds = (start, stop, step)
    if site.dtype.kind in "iu":
        bounds = (int(n) if isinstance(n, float) else n for n in bounds)  # type: ignore[assignment]
    return _core.arange(*bounds, widened(site.dtype), device=site.context.device)


def _random(names: str, rule: Rule) -> None:
    RANDOM.update(aten_names(names))
    sited(names)(rule)


def _draw(site: Site, draw: Rule, shape: Sizes, dtype: DType, **parameters: Any) -> Any:
    if dtype.kind == "c":
        raise NotImplementedError("its numbers are complex")
    context = site.context
    return draw(shape, seed=context.next_seed(), dtype=dtype, device=context.device, **parameters)


def _uniform(site: Site, shape: Sizes, low: float = 0.0, high: float = 1.0) -> Any:
    return _draw(site, _core.random_uniform, shape, site.dtype, low=low, high=high)


def _normal(site: Site, shape: Sizes, mean: float = 0.0, std: float = 1.0) -> Any:
    return _draw(site, _core.random_normal, shape, site.dtype, mean=mean, std=std)


def _integers(site: Site, shape: Sizes, *bounds: int) -> Any:
    low, high = (0, *bounds)[-2:]
    return _draw(site, _core.random_integers, shape, _core.int64, low=low, high=high)


def _bernoulli(site: Site, shape: Sizes, probability: Any) -> Any:
    return _draw(site, _core.random_uniform, shape, _core.float32) < probability


def _dropout(site: Site, x: Array, probability: float, is_training: bool | None) -> Any:
    if is_training is False:
        return x, _core.ones_like(x, _core.bool)
    is_kept = _bernoulli(site, x.shape, 1 - probability)
    scale = 0.0 if probability == 1 else 1 / (1 - probability)
    return cast(x, widened(x.dtype)) * is_kept * scale, is_kept


def _like(rule: Rule) -> Rule:
    return lambda site, x, *parameters: rule(site, x.shape, *parameters)


_random("rand", _uniform)
_random("rand_like uniform", _like(_uniform))
_random("randn", _normal)
_random("randn_like normal_functional", _like(_normal))
_random("randint randint.low", lambda site, *args: _integers(site, args[-1], *args[:-1]))
_random("randint_like randint_like.low_dtype", _like(_integers))
_random("randperm", lambda site, n: _core.argsort(_integers(site, [n], 1 << 62)))
_random("bernoulli", lambda site, x: _bernoulli(site, x.shape, x))
_random("bernoulli.p bernoulli.Tensor", lambda site, x, p=0.5: _bernoulli(site, x.shape, p))
_random("native_dropout", _dropout)
