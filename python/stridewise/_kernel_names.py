"""The functions that exist only within kernels, for editors and type checkers."""

from typing import Any, NoReturn

__all__ = [
    "atomic_add",
    "atomic_compare_exchange",
    "atomic_exchange",
    "atomic_max",
    "atomic_min",
    "barrier",
    "draw_bits",
    "draw_normal",
    "draw_normal64",
    "draw_uniform",
    "draw_uniform64",
    "global_id",
    "global_size",
    "group_id",
    "local_array",
    "local_id",
    "local_size",
    "num_groups",
    "private_array",
]

type _Index = int | tuple[int, ...]


def _refuse(name: str) -> NoReturn:
    raise RuntimeError(f"{name} can only be called within a function that sw.kernel compiles")


def global_id(axis: int) -> int:
    """The work-item's position in the grid."""
    _refuse("global_id")


def local_id(axis: int) -> int:
    """The work-item's position in its workgroup."""
    _refuse("local_id")


def group_id(axis: int) -> int:
    """The workgroup's position among the others."""
    _refuse("group_id")


def global_size(axis: int) -> int:
    """The size of the grid."""
    _refuse("global_size")


def local_size(axis: int) -> int:
    """The size of a whole workgroup; a constant."""
    _refuse("local_size")


def num_groups(axis: int) -> int:
    """The number of workgroups, a partial one included."""
    _refuse("num_groups")


def local_array(shape: _Index, dtype: Any, fill: Any = None) -> Any:
    """An array of a constant shape, shared by the workgroup. Each element starts as `fill`."""
    _refuse("local_array")


def private_array(shape: _Index, dtype: Any, fill: Any = None) -> Any:
    """An array of a constant shape, for this work-item alone. Each element starts as `fill`."""
    _refuse("private_array")


def barrier() -> None:
    """Waits for the workgroup, and makes its writes so far visible within it."""
    _refuse("barrier")


def atomic_add(array: Any, index: _Index, value: Any) -> Any:
    """Adds to an element indivisibly, and returns what it was."""
    _refuse("atomic_add")


def atomic_min(array: Any, index: _Index, value: Any) -> Any:
    """Lowers an element to the value indivisibly, and returns what it was."""
    _refuse("atomic_min")


def atomic_max(array: Any, index: _Index, value: Any) -> Any:
    """Raises an element to the value indivisibly, and returns what it was."""
    _refuse("atomic_max")


def atomic_exchange(array: Any, index: _Index, value: Any) -> Any:
    """Replaces an element indivisibly, and returns what it was."""
    _refuse("atomic_exchange")


def atomic_compare_exchange(array: Any, index: _Index, expected: Any, value: Any) -> Any:
    """Replaces an element if it has the expected bits, indivisibly, and returns what it was."""
    _refuse("atomic_compare_exchange")


def draw_bits(seed: Any, position: Any) -> Any:
    """A random uint32 at this position of the seed's stream."""
    _refuse("draw_bits")


def draw_uniform(seed: Any, position: Any) -> Any:
    """The float32 that random_uniform gives at this position of the seed's stream."""
    _refuse("draw_uniform")


def draw_uniform64(seed: Any, position: Any) -> Any:
    """The float64 that random_uniform gives at this position of the seed's stream."""
    _refuse("draw_uniform64")


def draw_normal(seed: Any, position: Any) -> Any:
    """The float32 that random_normal gives at this position of the seed's stream."""
    _refuse("draw_normal")


def draw_normal64(seed: Any, position: Any) -> Any:
    """The float64 that random_normal gives at this position of the seed's stream."""
    _refuse("draw_normal64")
