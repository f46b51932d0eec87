"""The inspection API of the Array API standard."""

from typing import Any

from stridewise import _core
from stridewise._core import Device, DType

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

# The standard's dtypes, each with the property that a device needs to compute on it.
_NEEDS = {
    "bool": None,
    "int8": "int8",
    "int16": "int16",
    "int32": None,
    "int64": "int64",
    "uint8": "int8",
    "uint16": "int16",
    "uint32": None,
    "uint64": "int64",
    "float32": None,
    "float64": "float64",
    "complex64": None,
    "complex128": "float64",
}


def _properties(device: Device | str | None) -> dict[str, int | str]:
    return (device if isinstance(device, Device) else Device(device)).properties


def computes_on(device: Device | str | None, dtype: DType) -> bool:
    need = _NEEDS.get(str(dtype))
    return need is None or bool(_properties(device)[need])


class Info:
    """What the library and its devices can do."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 32}

    def default_device(self) -> Device:
        return Device()

    def devices(self) -> tuple[Device, ...]:
        return tuple(_core.devices())

    def default_dtypes(self, *, device: Device | str | None = None) -> dict[str, DType]:
        has = _properties(device)
        integral = _core.int64 if has["int64"] else _core.int32
        return {
            "real floating": _core.float64 if has["float64"] else _core.float32,
            "complex floating": _core.complex128 if has["float64"] else _core.complex64,
            "integral": integral,
            "indexing": integral,
        }

    def dtypes(
        self, *, device: Device | str | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes that a device computes on, so neither float16 nor bfloat16."""
        found = {name: getattr(_core, name) for name in _NEEDS}
        return {
            name: dtype
            for name, dtype in found.items()
            if computes_on(device, dtype) and (kind is None or _core.isdtype(dtype, kind))
        }
