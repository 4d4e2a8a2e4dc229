"""A graph in ComfyUI's two formats: the one the front end opens, and the one /prompt takes."""

from dataclasses import asdict, astuple
from typing import Any

from .graph import NOTE, Graph, Link, Node
from .layout import Box, lay_out
from .schema import Input

USER_GROUP_COLOR, OTHER_GROUP_COLOR = "#5aa9dc", "#999999"
NOTE_COLORS = {"color": "#432", "bgcolor": "#653"}
# The first view: text is readable, and the first group clears the tool bars.
VIEW = {"scale": 0.7, "offset": [130, 150]}

Wires = dict[tuple[Node, str], int]


def to_api(graph: Graph) -> dict[str, Any]:
    return {str(node.id): _api_node(node) for node in graph.nodes if node.type != NOTE}


def to_workflow(graph: Graph) -> dict[str, Any]:
    layout = lay_out(graph)
    ends = [(node, name) for node in graph.nodes for name in node.links]
    wires = {end: number for number, end in enumerate(ends, 1)}
    return {
        "version": 0.4,
        "last_node_id": len(graph.nodes),
        "last_link_id": len(wires),
        "nodes": [_node(node, layout.nodes[node], wires) for node in graph.nodes],
        "links": [_link(number, node, name) for (node, name), number in wires.items()],
        "groups": [
            {
                "id": number,
                "title": group.title,
                "bounding": list(astuple(box)),
                "color": USER_GROUP_COLOR if group.for_user else OTHER_GROUP_COLOR,
            }
            for number, (group, box) in enumerate(zip(graph.groups, layout.groups, strict=True), 1)
        ],
        "config": {},
        "extra": {"ds": VIEW, "sheen_view": VIEW, **_app_view(graph)},
    }


def _app_view(graph: Graph) -> dict[str, Any]:
    """The front end's form without wires: the usual settings and the results of the user's groups.

    It shows no titles, so there is none for a template in which two settings would have one name.
    """
    users = [node for group in graph.groups if group.for_user for column in group.columns for node in column.nodes]
    shown = [
        (node, item.name)
        for node in graph.nodes
        for item in node.schema.widgets
        if item.name in node.asked or (node in users and _is_usual(node, item))
    ]
    if len({_label(node).get("label", name) for node, name in shown}) < len(shown):
        return {}
    outputs = [node.id for node in users if node.schema.is_output]
    return {"linearData": {"inputs": [[node.id, name] for node, name in shown], "outputs": outputs}}


def _is_usual(node: Node, item: Input) -> bool:
    return not (item.name in node.links or item.options.get("advanced") or item.name == "filename_prefix")


def _api_node(node: Node) -> dict[str, Any]:
    links = {name: [str(link.node.id), link.slot] for name, link in node.links.items()}
    return {"class_type": node.type, "_meta": {"title": node.title}, "inputs": node.values | links}


def _node(node: Node, box: Box, wires: Wires) -> dict[str, Any]:
    models = {"models": [asdict(download) for download in node.downloads]} if node.downloads else {}
    return {
        "id": node.id,
        "type": node.type,
        "title": node.title,
        "pos": [box.x, box.y],
        "size": [box.width, box.height],
        "flags": {},
        "order": node.id - 1,
        "mode": 0,
        "inputs": [_input(node, item, wires.get((node, item.name))) for item in _listed_inputs(node)],
        "outputs": [
            {**asdict(output), "links": _wires_from(Link(node, slot), wires)}
            for slot, output in enumerate(node.schema.outputs)
        ],
        "properties": {"Node name for S&R": node.type, **models},
        "widgets_values": _widget_values(node),
        **(NOTE_COLORS if node.type == NOTE else {}),
    }


def _listed_inputs(node: Node) -> list[Input]:
    return node.schema.sockets + [item for item in node.schema.widgets if item.name in node.links or _label(node)]


def _label(node: Node) -> dict[str, str]:
    """The app view shows no titles, so a widget called just image, file, value or text takes its node's."""
    usual = [item.name for item in node.schema.widgets if not item.options.get("advanced")]
    is_vague = usual in (["image"], ["file"], ["value"], ["text"])
    return {"label": node.title} if is_vague and not node.links.keys() & {"value", "text"} else {}


def _input(node: Node, item: Input, wire: int | None) -> dict[str, Any]:
    widget = (
        {"widget": {"name": item.name}, **({} if item.options.get("advanced") else _label(node))}
        if item.is_widget
        else {}
    )
    return {"name": item.name, "type": item.type, **widget, "link": wire}


def _wires_from(source: Link, wires: Wires) -> list[int]:
    return [number for (node, name), number in wires.items() if node.links[name] == source]


def _link(number: int, target: Node, name: str) -> list[Any]:
    source = target.links[name]
    target_slot = [item.name for item in _listed_inputs(target)].index(name)
    return [number, source.node.id, source.slot, target.id, target_slot, source.node.schema.outputs[source.slot].type]


def _widget_values(node: Node) -> list[Any]:
    """By position, with a place for each widget that the front end adds by itself."""
    if node.type == NOTE:
        return [node.values["text"]]
    values = []
    for item in node.schema.widgets:
        values += [node.values[item.name], *[node.control] * item.has_control]
    return values + ["image" for item in node.schema.widgets if item.has_upload]
