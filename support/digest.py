"""A key that changes with any weight, pixel or setting."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch

from .libraries import require


def digest(*things: Any) -> str:
    """A hash of tensors, arrays and plain values, nested in dataclasses, mappings and iterables."""
    blake3 = require("blake3", "blake3").blake3
    hasher = blake3(max_threads=blake3.AUTO)
    _feed(hasher, things)
    return str(hasher.hexdigest(16))


def _feed(hasher: Any, thing: Any) -> None:
    if isinstance(thing, np.ndarray):
        thing = torch.from_numpy(thing.copy())
    if isinstance(thing, torch.Tensor):
        _feed(hasher, f"{thing.dtype}{tuple(thing.shape)}")
        hasher.update(thing.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy())
    elif isinstance(thing, str | int | float | None):
        hasher.update(f"{thing!r},".encode())
    elif dataclasses.is_dataclass(thing):
        _feed(hasher, {field.name: getattr(thing, field.name) for field in dataclasses.fields(thing)})
    elif isinstance(thing, Mapping):
        _feed(hasher, ((key, thing[key]) for key in sorted(thing)))
    elif isinstance(thing, Iterable):
        hasher.update(b"[")
        for item in thing:
            _feed(hasher, item)
        hasher.update(b"]")
    else:
        raise TypeError(f"Cannot hash a {type(thing).__name__}.")
