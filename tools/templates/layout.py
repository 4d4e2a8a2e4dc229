"""Places groups left to right and stacks each column's nodes, with room for what they show after a run."""

import math
import re
from dataclasses import dataclass

from .graph import NOTE, Graph, Group, Node

# The front end's measures, in canvas units, rounded up so that they hold in both of its node renderers.
TITLE = 30
SLOT = 24
WIDGET = 28
TEXT_BOX = 80
FOOT = 30
NOTE_LINE, NOTE_LETTER = 17, 5.6
# The panels that web/sheen.js adds.
RESULTS, TOGGLES, CURVE, HEATMAP, UPLOAD = 120, 80, 190, 280, 40

GAP = 30
COLUMN_GAP = 50
PADDING = 20
GROUP_TITLE = 40


@dataclass(frozen=True)
class Box:
    """A node's box starts below its title bar, as the front end counts it."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Layout:
    nodes: dict[Node, Box]
    groups: list[Box]


def lay_out(graph: Graph) -> Layout:
    layout, left = Layout({}, []), 0
    for group in graph.groups:
        boxes = _place_nodes(group, left + PADDING)
        right = max(box.x + box.width for box in boxes.values()) + PADDING
        bottom = max(box.y + box.height for box in boxes.values()) + PADDING
        layout.nodes.update(boxes)
        layout.groups.append(Box(left, 0, right - left, bottom))
        left = right + GAP
    return layout


def _place_nodes(group: Group, left: int) -> dict[Node, Box]:
    boxes = {}
    for column in group.columns:
        top = GROUP_TITLE + PADDING
        for node in column.nodes:
            boxes[node] = Box(left, top + TITLE, column.width, 10 * math.ceil(_height(node, column.width) / 10))
            top += TITLE + boxes[node].height + GAP
        left += column.width + COLUMN_GAP
    return boxes


def _height(node: Node, width: int) -> float:
    if node.type == NOTE:
        return _note_height(node.values["text"], width)
    slots = max(len(node.schema.sockets), len(node.schema.outputs))
    widgets = sum(
        TEXT_BOX if item.options.get("multiline") else WIDGET * (1 + item.has_control + item.has_upload)
        for item in node.schema.widgets
    )
    shown = 0.8 * width if node.shows_picture else 2 * TEXT_BOX * (node.type == "PreviewAny")
    return SLOT * slots + widgets + shown + _panels_height(node) + FOOT


def _panels_height(node: Node) -> int:
    if node.type == "SheenBlockSimilarity":
        return HEATMAP
    has_toggles = node.type in ("SheenLoadLoRA", "SheenApplyLoRA", "SheenSaveLoRA")
    has_upload = any("sheen_upload" in item.options for item in node.schema.widgets)
    controls = TOGGLES * has_toggles + UPLOAD * has_upload
    return controls + RESULTS * node.schema.shows_results + CURVE * node.type.startswith("SheenTrain")


def _note_height(text: str, width: int) -> float:
    lines = sum(math.ceil(len(line) * NOTE_LETTER / (width - 2 * PADDING)) or 0.4 for line in _visible(text))
    return NOTE_LINE * lines + 2 * PADDING


def _visible(markdown: str) -> list[str]:
    return re.sub(r"\]\([^)]*\)|[*\[]", "", markdown).splitlines()
