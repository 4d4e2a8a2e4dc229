"""Making and checking a config dataclass."""

from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any, TypeVar

from .errors import SheenError

Config = TypeVar("Config")


def read_config(config: type[Config], settings: Mapping[str, Any]) -> Config:
    """From those of `settings` that are its fields."""
    names = [field.name for field in fields(config)]  # type: ignore[arg-type]
    return config(**{name: settings[name] for name in names if name in settings})


def check_limits(config: object, limits: Mapping[str, tuple[float, float]]) -> None:
    for name, (low, high) in limits.items():
        if not low <= getattr(config, name) <= high:
            raise SheenError(f"{name} is {getattr(config, name)}. Give {low} to {high}.")


def check_choices(config: object, choices: Mapping[str, Collection[str]]) -> None:
    for name, allowed in choices.items():
        if getattr(config, name) not in allowed:
            raise SheenError(f"There is no {name} {getattr(config, name)!r}. Choose from: {', '.join(allowed)}.")
