"""A workflow as titled groups of columns of nodes, checked against the host's schemas as it is written."""

from __future__ import annotations

from dataclasses import dataclass, field
from inspect import cleandoc
from typing import Any

from .schema import Schema, read_schema

NOTE = "MarkdownNote"
NARROW, REGULAR, WIDE = 260, 320, 440
# Samplers and trainers show previews while they run, and would grow over their neighbours without room for them.
SHOW_PICTURES = (
    "LoadImage",
    "SheenLoadArtwork",
    "PreviewImage",
    "SaveImage",
    "KSampler",
    "SheenTrain",
    "SheenComplementaryPairs",
)


@dataclass(frozen=True)
class Link:
    node: Node
    slot: int


@dataclass(frozen=True)
class Download:
    """A model file: its name in ComfyUI's models/`directory`, and where to get it."""

    name: str
    url: str
    directory: str


@dataclass(eq=False)
class Node:
    id: int
    type: str
    title: str
    schema: Schema
    values: dict[str, Any]
    links: dict[str, Link] = field(default_factory=dict)
    downloads: list[Download] = field(default_factory=list)
    shows_picture: bool = False
    asked: tuple[str, ...] = ()  # widgets for the app view, of a node outside the user's groups
    control: str = "fixed"  # what the front end does to the node's seed after a run

    def asking(self, *widgets: str) -> Node:
        self.asked = widgets
        return self

    def __getitem__(self, output: str | int) -> Link:
        """An output, by name or by position."""
        names = [item.name for item in self.schema.outputs]
        if output not in (*names, *range(len(names))):
            raise KeyError(f"{self.type} has no output {output!r}, only {names}")
        return Link(self, names.index(output) if isinstance(output, str) else output)


@dataclass
class Column:
    width: int
    nodes: list[Node] = field(default_factory=list)


@dataclass
class Group:
    title: str
    for_user: bool
    columns: list[Column] = field(default_factory=list)


class Graph:
    """Nodes go into the latest column of the latest group, so the order of the calls is the layout."""

    def __init__(self, object_info: dict[str, Any]) -> None:
        self._object_info = object_info
        self.groups: list[Group] = []
        self.nodes: list[Node] = []

    def group(self, title: str, width: int = REGULAR, for_user: bool = False) -> None:
        """Start a group to the right. Those `for_user`, with things to choose or to see, stand out in colour."""
        self.groups.append(Group(f"{len(self.groups) + 1}. {title}", for_user))
        self.column(width)

    def column(self, width: int = REGULAR) -> None:
        self.groups[-1].columns.append(Column(width))

    def note(self, title: str, text: str) -> None:
        self._place(Node(len(self.nodes) + 1, NOTE, title, Schema(title), {"text": cleandoc(text)}))

    def add(self, node_type: str, title: str | None = None, /, **inputs: Any) -> Node:
        """Add a node. An input is a value, a `Download` or another node's output; the rest keep their defaults."""
        schema = read_schema(self._object_info[node_type])
        _check_names(node_type, schema, inputs)
        defaults = {item.name: item.default for item in schema.widgets}
        node = Node(len(self.nodes) + 1, node_type, title or schema.title, schema, defaults)
        node.shows_picture = node_type.startswith(SHOW_PICTURES)
        for name, value in inputs.items():
            _set_input(node, name, value)
        return self._place(node)

    def _place(self, node: Node) -> Node:
        self.nodes.append(node)
        self.groups[-1].columns[-1].nodes.append(node)
        return node


def _check_names(node_type: str, schema: Schema, inputs: dict[str, Any]) -> None:
    if unknown := inputs.keys() - {item.name for item in schema.inputs}:
        raise KeyError(f"{node_type} has no input {sorted(unknown)}")
    if unwired := {item.name for item in schema.sockets if not item.optional} - inputs.keys():
        raise KeyError(f"{node_type} needs {sorted(unwired)} wired")


def _set_input(node: Node, name: str, value: Any) -> None:
    if isinstance(value, Link):
        node.links[name] = value
    elif isinstance(value, Download):
        node.values[name] = value.name
        node.downloads.append(value)
    else:
        node.values[name] = value
