"""Dataclasses and arrays to the types that JSON has, and back."""

from __future__ import annotations

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """A complex array's rows alternate real and imaginary parts."""
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.ndarray):
        return np.ascontiguousarray(value).view(float).tolist()
    return value.item() if isinstance(value, np.generic) else value


def with_arrays(state: dict[str, Any], *names: str) -> dict[str, Any]:
    return state | {name: np.array(state[name], dtype=float) for name in names}
