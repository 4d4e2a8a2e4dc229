"""Finds the templates and turns each into its files."""

import importlib
import json
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PIL import Image

from . import families
from .export import to_api, to_workflow
from .graph import Graph
from .samples import SAMPLES, to_image


@dataclass(frozen=True)
class Template:
    """`name` is the file name, which ComfyUI's template browser shows as the title."""

    name: str
    build: Callable[[Graph], None]
    thumbnail: Callable[[], Image.Image]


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


def picture_files() -> dict[str, Image.Image]:
    """Every thumbnail and sample picture, by path inside workflows/."""
    thumbnails = {f"{template.name}.jpg": template.thumbnail() for template in find_templates()}
    return thumbnails | {f"samples/{name}": to_image(draw()) for name, draw in SAMPLES.items()}


def _to_json(content: dict[str, Any]) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False) + "\n"
