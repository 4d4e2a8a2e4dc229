"""DST, PES, JEF and EXP decoded from the formats' published descriptions, with no code in common with the writer.

Each gives the header's claims and a list of (what, x + iy in mm with y downwards).
"""

import re
import struct

_DST_BITS = {1: (0, 0, 7), 3: (1, 0, 7), 9: (0, 2, 5), 27: (1, 2, 5), 81: (2, 2, 5)}
"""For each weight: its byte, and the bits for +x and +y. Those for -x and -y lie beside them."""


def _placed(moves):
    position, placed = 0, []
    for what, across, up in moves:
        position += complex(across, -up)
        placed.append((what, position / 10))
    return placed


def dst(content):
    header = {key.decode(): int(value) for key, value in re.findall(rb"(ST|CO|[+-][XY]): *(\d+)", content[:512])}
    moves = []
    for record in struct.iter_unpack("3B", content[512:]):
        x, y = (
            sum(
                weight * ((record[own[0]] >> own[axis] & 1) - (record[own[0]] >> own[axis] + way & 1))
                for weight, own in _DST_BITS.items()
            )
            for axis, way in ((1, 1), (2, -1))
        )
        what = "end" if record[2] == 0xF3 else ("stitch", "sequins", "jump", "change")[record[2] >> 6]
        moves.append((what, 0, 0) if what == "end" else (what, x, y))
    return header, _placed(moves)


def _escaped(content, controls):
    """Pairs of signed bytes, where 0x80 announces a control that applies to the next pair."""
    pairs, moves = struct.iter_unpack("2b", content), []
    for first, second in pairs:
        what = controls[second & 0xFF] if first == -128 else "stitch"
        step = (first, second) if what == "stitch" else (0, 0) if what == "end" else next(pairs)
        moves.append((what, *((0, 0) if what == "trim" else step)))
    return _placed(moves)


def exp(content):
    return {}, _escaped(content, {1: "change", 4: "jump", 0x80: "trim"})


def jef(content):
    start, colours, points, hoop, *reach = struct.unpack_from("<I20x3I4i", content)
    header = {"colours": struct.unpack_from(f"<{colours}I", content, 116), "points": points, "hoop": hoop}
    return header | {"reach": reach, "start": start}, _escaped(content[start:], {1: "change", 2: "jump", 0x10: "end"})


def pes(content):
    (pec,) = struct.unpack_from("<I", content, 8)
    header = {
        "colours": content[pec + 49 :][: content[pec + 48] + 1],
        "size": struct.unpack_from("<2H", content, pec + 520),
    }
    stream, moves = iter(content[pec + 528 :]), []

    def value(first):
        if first < 0x80:
            return first - 128 * (first > 63), 0
        number = (first & 0x0F) << 8 | next(stream)
        return number - 4096 * (number > 2047), first & 0x30

    while (first := next(stream)) != 0xFF:
        if first == 0xFE:
            assert (next(stream), next(stream) in (1, 2)) == (0xB0, True)
            moves.append(("change", 0, 0))
        else:
            (x, flags), (y, _) = value(first), value(next(stream))
            moves.append(({0: "stitch", 0x10: "jump", 0x20: "trim"}[flags], x, -y))
    return header, _placed([*moves, ("end", 0, 0)])
