"""Widgets for the fields of a job's config, so that a node has the config's defaults."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from comfy_api.latest import io

_ANY_AMOUNT = (0, 1_000_000)
_SEEDS = (0, 2**64 - 1)


@dataclass(frozen=True)
class Widgets:
    """`limits` holds a number's range or a text's choices."""

    config: type
    tooltips: Mapping[str, str] = field(default_factory=dict)
    limits: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def __call__(
        self,
        name: str,
        tooltip: str | None = None,
        limits: Sequence[Any] | None = None,
        *,
        rare: bool = False,
        required: bool = False,
        called: str | None = None,
        **options: Any,
    ) -> io.Input:
        default, limits = getattr(self.config, name), limits or self.limits.get(name)
        options |= {"id": called or name, "default": default, "tooltip": tooltip or self.tooltips[name]}
        options |= {"optional": not required, "advanced": rare or None}
        if isinstance(default, bool):
            return io.Boolean.Input(**options)
        if isinstance(default, str):
            return io.Combo.Input(options=list(limits), **options) if limits else io.String.Input(**options)
        low, high = limits or _ANY_AMOUNT
        if isinstance(default, int):
            return io.Int.Input(min=low, max=high, **options)
        return io.Float.Input(min=low, max=high, **{"step": 0.1 if default >= 10 else 0.01} | options)

    def every(self, usual: Collection[str] = ()) -> list[io.Input]:
        """One for each tooltip. Those that are not `usual` are advanced."""
        return [self(name, rare=name not in usual) for name in self.tooltips]

    def seed(self, tooltip: str | None = None) -> io.Input:
        """Fixed, where the host would change it after each run."""
        return self("seed", tooltip, _SEEDS, rare=True, control_after_generate=io.ControlAfterGenerate.fixed)


def prefix_input(default: str) -> io.Input:
    return io.String.Input("filename_prefix", default=default, optional=True, tooltip="The name in the output folder.")
