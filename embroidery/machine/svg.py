"""A layered SVG in mm, for a digitiser to work on."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..shapes import Points, rings
from .pattern import Block, Pattern

_NAMESPACES = {"xmlns": "http://www.w3.org/2000/svg", "xmlns:inkscape": "http://www.inkscape.org/namespaces/inkscape"}
_NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def to_svg(pattern: Pattern, name: str) -> bytes:
    """One layer of shapes for each thread in sewing order, then a hidden layer with the planned stitches."""
    corner, (width, height) = pattern.corners[0], pattern.size
    frame = {"width": f"{width:g}mm", "height": f"{height:g}mm", "viewBox": f"0 0 {width:g} {height:g}"}
    root = Element("svg", _NAMESPACES | frame)
    SubElement(root, "title").text = _NOT_IN_XML.sub(" ", name)
    for number, block in enumerate(pattern.blocks, 1):
        if block.outline is None:  # a machine file has stitches only
            continue
        shapes = " ".join(f"{_path(ring[:-1] - corner)} Z" for ring in rings(block.outline))
        layer = _layer(root, f"thread-{number}", _label(number, block))
        SubElement(layer, "path", {"d": shapes, "fill": block.thread.hex, "fill-rule": "evenodd"})
    stitches = _layer(root, "stitches", "Stitches")
    stitches.attrib |= {"fill": "none", "stroke-width": "0.15", "stroke-linejoin": "round"}
    if pattern.blocks[0].outline is not None:
        stitches.set("style", "display:none")
    for number, block in enumerate(pattern.blocks, 1):
        lines = {"d": " ".join(_path(run - corner) for run in block.runs), "stroke": block.thread.hex}
        SubElement(stitches, "path", lines | {"inkscape:label": _label(number, block)})
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True)


def _label(number: int, block: Block) -> str:
    return _NOT_IN_XML.sub(" ", f"{number}. {block.thread.label}")


def _layer(root: Element, key: str, label: str) -> Element:
    return SubElement(root, "g", {"id": key, "inkscape:groupmode": "layer", "inkscape:label": label})


def _path(points: Points) -> str:
    return "M " + " ".join(f"{point.real:.2f},{point.imag:.2f}" for point in points.tolist())
