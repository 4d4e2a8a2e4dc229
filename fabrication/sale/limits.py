"""The ranges of settings, which the nodes show and the configs enforce."""

from collections.abc import Mapping

from ...support.errors import SheenError


def check_limits(config: object, limits: Mapping[str, tuple[float, float]]) -> None:
    for name, (low, high) in limits.items():
        if not low <= getattr(config, name) <= high:
            raise SheenError(f"{name} is {getattr(config, name)}. Give {low} to {high}.")
