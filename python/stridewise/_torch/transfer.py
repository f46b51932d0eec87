"""Brings tensors to a device, and results back.

A device that cannot share a tensor's memory keeps its copy for as long as the tensor is unchanged.
A tensor's version counter cannot tell that, since it misses writes through `.data`. So the storage
is marked as copy-on-write, which serves as a dirty bit: PyTorch clears the mark before any write,
and copies nothing because the storage has no other owner. Its optimisers write to CUDA tensors and
leave the mark, so only tensors on the CPU have such lasting copies.
"""

import dataclasses
import threading
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch

from stridewise._core import Array, Device
from stridewise._exchange import from_dlpack

_DLPACK_TYPES = {1: "cpu", 2: "cuda"}


@dataclasses.dataclass
class Mirror:
    """A device's copy of a tensor. It is found again while a user keeps it, and is not written."""

    array: Array
    is_reusable: bool


type _Mirrors = weakref.WeakValueDictionary[tuple[Any, ...], Mirror]

# Those of each storage, by device and layout.
_mirrors: weakref.WeakKeyDictionary[Any, _Mirrors] = weakref.WeakKeyDictionary()
# The storages that a program may write to, which PyTorch would not notice.
_lent: weakref.WeakSet[Any] = weakref.WeakSet()
_lock = threading.Lock()


def reaches_host(device: Device) -> bool:
    return bool(device.properties["host_memory"])


def _plain(tensor: Any) -> Any:
    """DLPack has no gradients, and no flags for a conjugation or negation that is still to come."""
    return (tensor.detach() if tensor.requires_grad else tensor).resolve_conj().resolve_neg()


def share(tensor: Any, device: Device) -> Array:
    """The tensor's own memory if the device can reach it, and otherwise a copy."""
    return from_dlpack(_plain(tensor), device=device)


def _unowned(tensor: Any) -> Any:
    """A tensor in the same memory that does not keep it."""
    storage = tensor.untyped_storage()
    borrowed = torch._C._construct_storage_from_data_pointer(
        storage.data_ptr(), tensor.device, storage.nbytes()
    )
    return tensor.new_empty(0).set_(
        borrowed, tensor.storage_offset(), tensor.shape, tensor.stride()
    )


class RepeatedInput:
    """Shares one input in call after call, and keeps the array of a tensor that stays in place.

    Importing hundreds of weights anew would take as long as a GPU needs for the whole model. The
    array does not own the memory, which PyTorch frees as it would without us. So it is used only
    in a call whose tensor has the same address and layout, and only on `cuda`, where streams keep
    PyTorch from reusing the memory while our work reads it.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._latest: tuple[object, Array | None] = None, None

    def __call__(self, tensor: Any) -> Array:
        if tensor.is_conj() or tensor.is_neg():
            return share(tensor, self._device)
        key = tensor.data_ptr(), tensor.shape, tensor.stride()
        known, array = self._latest
        if key != known:
            self._latest, array = (key, None), None
        # Memory that PyTorch has not allocated may be ours, which an array would keep after all.
        elif array is None and tensor.untyped_storage().resizable():
            array = from_dlpack(_unowned(tensor), device=self._device, copy=False)
            self._latest = key, array
        return share(tensor, self._device) if array is None else array


def lend(tensor: Any, device: Device) -> Array:
    """As `share`, for a tensor that will be written through the array."""
    if reaches_host(device):
        _lent.add(tensor.untyped_storage())
    return share(tensor, device)


def _mark(tensor: Any) -> bool:
    """Fails for memory that others may write to behind PyTorch's back, such as NumPy's."""
    if not tensor.untyped_storage().resizable() or tensor.untyped_storage() in _lent:
        return False
    try:
        torch._lazy_clone(tensor.detach())
    except RuntimeError:
        return False
    return True


def mirror(tensor: Any, device: Device) -> Mirror:
    tensor = _plain(tensor)
    storage = tensor.untyped_storage()
    key = (device, tensor.dtype, tensor.storage_offset(), tensor.shape, tensor.stride())
    with _lock:
        if not torch._C._is_cow_tensor(tensor):
            _mirrors.pop(storage, None)
        if (known := _mirrors.get(storage)) is None:
            known = _mirrors[storage] = weakref.WeakValueDictionary()
        if (found := known.get(key)) is None:
            array = from_dlpack(tensor, device=device, copy=True)
            found = Mirror(array, _mark(tensor))
            if found.is_reusable:
                known[key] = found
    return found


class MirroredInput:
    """Copies one input in call after call, and keeps the latest copy so that it is found again."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._kept: Mirror | None = None

    def __call__(self, tensor: Any) -> Array:
        found = mirror(tensor, self._device)
        self._kept = found if found.is_reusable else None
        return found.array


def _privately_mapped_ranges() -> list[range]:
    maps = Path("/proc/self/maps")
    rows = [line.split() for line in maps.read_bytes().splitlines()] if maps.exists() else []
    spans = (row[0].split(b"-") for row in rows if row[1].endswith(b"p") and row[4] != b"0")
    return [range(int(start, 16), int(stop, 16)) for start, stop in spans]


def adopt_mapped(tensors: Iterable[Any], device: Device) -> None:
    """Moves weights out of a file's mapping, where safetensors leaves them, if that pays.

    Only PyTorch's own memory can be marked, and the CPU is slow on misaligned elements. NumPy may
    share an argument's mapping, so only parameters move, if no other tensor has their storage.
    """
    weights = (x for x in tensors if isinstance(x, torch.nn.Parameter))
    foreign = [x for x in weights if x.is_cpu and not x.untyped_storage().resizable()]
    if reaches_host(device):
        foreign = [x for x in foreign if x.data_ptr() % x.itemsize]
    ranges = _privately_mapped_ranges() if foreign else []
    for x in foreign:
        # The tensor and the storage's Python object each count.
        is_alone = torch._C._storage_Use_Count(x.untyped_storage()._cdata) <= 2
        if is_alone and x.is_contiguous() and any(x.data_ptr() in span for span in ranges):
            x.data = x.data.clone()


def to_tensor(array: Array, place: Any) -> Any:
    """A tensor on PyTorch's device `place`, in the array's memory if that lies there."""
    if _DLPACK_TYPES.get(array.__dlpack_device__()[0]) != place.type:
        array = array.to_device("local-task")
    return torch.from_dlpack(array).to(place)
