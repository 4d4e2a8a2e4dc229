"""Finds the templates and turns each into its files."""

import importlib
import io
import json
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PIL import Image

from . import families
from .export import to_api, to_workflow
from .graph import Graph
from .thumbnail import framed


@dataclass(frozen=True)
class Template:
    """`name` is the file name, which ComfyUI's template browser shows as the title.

    `thumbnail` draws a diagram. A template that needs no model gives the title of the node whose picture to show.
    """

    name: str
    build: Callable[[Graph], None]
    thumbnail: Callable[[], Image.Image] | str


def find_templates() -> list[Template]:
    """The `TEMPLATES` of every module in families/."""
    names = (f"{families.__name__}.{module.name}" for module in pkgutil.iter_modules(families.__path__))
    return [template for name in names for template in importlib.import_module(name).TEMPLATES]


def workflow_files(object_info: dict[str, Any]) -> dict[str, str]:
    """The text of every template and API twin, by path inside workflows/."""
    files = {}
    for template in find_templates():
        graph = Graph(object_info)
        template.build(graph)
        files[f"{template.name}.json"] = _to_json(to_workflow(graph))
        files[f"api/{template.name}.json"] = _to_json(to_api(graph))
    return files


def thumbnail_files(server: Any) -> dict[str, Image.Image]:
    """Every thumbnail, by path inside workflows/. `server` is the tests' ComfyUI, which has the samples."""
    object_info = server.get("/object_info").json()
    return {
        f"{item.name}.jpg": item.thumbnail() if callable(item.thumbnail) else _own_result(item, server, object_info)
        for item in find_templates()
    }


def _own_result(template: Template, server: Any, object_info: dict[str, Any]) -> Image.Image:
    graph = Graph(object_info)
    template.build(graph)
    (shown,) = [node for node in graph.nodes if node.title == template.thumbnail]
    entry = server.run(to_api(graph)).outputs[str(shown.id)]["images"][0]
    return framed(Image.open(io.BytesIO(server.view(entry))))


def _to_json(content: dict[str, Any]) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False) + "\n"
