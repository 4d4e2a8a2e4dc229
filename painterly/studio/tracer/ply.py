"""PLY files as trimesh can read them: it takes half a text file for whole, and all binary faces for one size."""

import re
import struct

_CUT_SHORT = "it is cut short: its header promises more than it holds"
_TYPE_NAMES = "char|int8 uchar|uint8 short|int16 ushort|uint16 int|int32 uint|uint32 float|float32 double|float64"
_CODES = {name: code for names, code in zip(_TYPE_NAMES.split(), "bBhHiIfd", strict=True) for name in names.split("|")}


def plain_ply(content: bytes) -> bytes:
    """The same file, or a text one if its lists differ in length. What is no PLY is left for trimesh to refuse."""
    if not (end := re.search(rb"^end_header\r?\n", content[:65536], re.MULTILINE)):
        return content
    header, body = content[: end.end()].decode("latin-1"), content[end.end() :]
    elements = [
        (int(count), re.findall(r"^property +(?:list +(\w+) +)?(\w+)", rest, re.MULTILINE))
        for count, rest in re.findall(r"^element +\S+ +(\d+)(.*?)(?=^element|^end_header)", header, re.M | re.S)
    ]
    if not (binary := re.search(r"format +(binary_(little|big)_endian)", header)):
        if sum(bool(line.strip()) for line in body.splitlines()) < sum(count for count, _ in elements):
            raise ValueError(_CUT_SHORT)
        return content
    order = "<" if binary[2] == "little" else ">"
    try:
        if _is_regular(body, elements, order):
            return content
        return header.replace(binary[1], "ascii").encode("latin-1") + _as_text(body, elements, order)
    except struct.error:
        raise ValueError(_CUT_SHORT) from None
    except KeyError as error:
        raise ValueError(f"its header has the unknown type {error}") from None


def _row(body: bytes, at: int, properties: list[tuple[str, str]], order: str) -> struct.Struct:
    """The layout of the row that starts `at` a byte."""
    codes = order
    for counter, kind in properties:
        if counter:
            (length,) = struct.unpack_from(order + _CODES[counter], body, at + struct.calcsize(codes))
            codes += f"{_CODES[counter]}{length}"
        codes += _CODES[kind]
    return struct.Struct(codes)


def _is_regular(body: bytes, elements: list[tuple[int, list[tuple[str, str]]]], order: str) -> bool:
    """Whether the file is as long as if each row were like its element's first."""
    at = 0
    for count, properties in elements:
        at += count * _row(body, at, properties, order).size if count and at < len(body) else count
    return at == len(body)


def _as_text(body: bytes, elements: list[tuple[int, list[tuple[str, str]]]], order: str) -> bytes:
    lines, at = [], 0
    for count, properties in elements:
        for _ in range(count if properties else 0):
            row = _row(body, at, properties, order)
            lines.append(" ".join(map(str, row.unpack_from(body, at))))
            at += row.size
    return "\n".join([*lines, ""]).encode()
