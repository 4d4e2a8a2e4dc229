"""The inputs and files that the production nodes share."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from comfy_api.latest import io

from ..fabrication.machine import safe_name
from ..imaging.geometry import pad
from ..imaging.types import Picture
from ..support.errors import SheenError
from .convert import to_tensor
from .outputs import output_location
from .sale_io import input_path, stamps, unused_stem

Config = TypeVar("Config")

CATEGORY = "Sheen/Production"
ArtworkType = io.Custom("SHEEN_ARTWORK")
StitchesType = io.Custom("SHEEN_STITCHES")


def config_inputs(
    config: type,
    tooltips: Mapping[str, str],
    limits: Mapping[str, Sequence[Any]],
    common: Collection[str] = (),
) -> list[Any]:
    """A widget for each field with a tooltip. `limits` holds a number's range or a text's choices."""
    inputs = []
    for name, tooltip in tooltips.items():
        default = getattr(config, name)
        shared = {"default": default, "tooltip": tooltip, "optional": True, "advanced": name not in common}
        low, *_, high = limits.get(name, (0, 1_000_000))
        if isinstance(default, bool):
            inputs.append(io.Boolean.Input(name, **shared))
        elif isinstance(default, int):
            inputs.append(io.Int.Input(name, min=low, max=high, **shared))
        elif isinstance(default, float):
            inputs.append(io.Float.Input(name, min=low, max=high, step=0.1 if default >= 10 else 0.01, **shared))
        elif name in limits:
            inputs.append(io.Combo.Input(name, options=list(limits[name]), **shared))
        else:
            inputs.append(io.String.Input(name, **shared))
    return inputs


def read_config(config: type[Config], settings: Mapping[str, Any]) -> Config:
    return config(**{field.name: settings[field.name] for field in fields(config) if field.name in settings})  # type: ignore[arg-type]


def file_fingerprint(name: str | None) -> Any:
    """Changes when the file does. A bad name is left for the node itself to report."""
    try:
        return stamps([input_path(name)]) if name else None
    except SheenError as error:
        return str(error)


def machine_stem(prefix: str, endings: Sequence[str]) -> Path:
    """An unused name in the output folder that a machine can read."""
    name = output_location(prefix)[1]
    return unused_stem(prefix.removesuffix(name) + safe_name(name), endings)


def to_batch(pictures: Sequence[Picture], fill: float = 1.0) -> torch.Tensor:
    """Pictures or masks of different sizes, centred on the largest."""
    shape = tuple(np.max([picture.shape[:2] for picture in pictures], axis=0))
    return to_tensor([pad(picture, shape, fill) for picture in pictures])
