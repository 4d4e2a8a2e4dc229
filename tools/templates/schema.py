"""What a node takes and gives, read from the host's /object_info."""

from dataclasses import dataclass
from typing import Any

WIDGET_DEFAULTS = {"INT": 0, "FLOAT": 0.0, "STRING": "", "BOOLEAN": False, "COMBO": None, "COLOR": "#ffffff"}
SEED_NAMES = ("seed", "noise_seed")


@dataclass(frozen=True)
class Input:
    name: str
    type: str
    optional: bool
    options: dict[str, Any]

    @property
    def is_widget(self) -> bool:
        return self.type in WIDGET_DEFAULTS and not self.options.get("forceInput")

    @property
    def default(self) -> Any:
        choices = self.options.get("options") or [WIDGET_DEFAULTS[self.type]]
        return self.options.get("default", choices[0])

    @property
    def has_control(self) -> bool:
        """Whether the front end adds a "control after generate" widget after this one."""
        return bool(self.options.get("control_after_generate", self.type == "INT" and self.name in SEED_NAMES))

    @property
    def has_upload(self) -> bool:
        return bool(self.options.get("image_upload"))


@dataclass(frozen=True)
class Output:
    name: str
    type: str


@dataclass(frozen=True)
class Schema:
    title: str
    inputs: tuple[Input, ...] = ()
    outputs: tuple[Output, ...] = ()
    shows_results: bool = False
    is_output: bool = False

    @property
    def sockets(self) -> list[Input]:
        return [item for item in self.inputs if not item.is_widget]

    @property
    def widgets(self) -> list[Input]:
        return [item for item in self.inputs if item.is_widget]


def read_schema(info: dict[str, Any]) -> Schema:
    inputs = [
        _read_input(name, section == "optional", *info["input"][section][name])
        for section in ("required", "optional")
        for name in info["input_order"].get(section, [])
    ]
    outputs = map(Output, info["output_name"], info["output"])
    shows_results = info["name"].startswith("Sheen") and (info["output_node"] or info["has_intermediate_output"])
    title = info["display_name"] or info["name"]
    return Schema(title, tuple(inputs), tuple(outputs), bool(shows_results), info["output_node"])


def _read_input(name: str, optional: bool, kind: str | list[str], options: dict[str, Any] | None = None) -> Input:
    if isinstance(kind, list):  # the older way to declare a combo
        return Input(name, "COMBO", optional, {**(options or {}), "options": kind})
    return Input(name, kind, optional, options or {})
