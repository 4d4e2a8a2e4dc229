"""pystitch's readers, held to what a file says of itself. They take any bytes, and stop at damage without a word."""

import io
import struct
from typing import Any

from ...support.libraries import LazyModule

pystitch = LazyModule("pystitch", "pystitch")

_MAGIC = {
    b"LA:": ("dst", "dsb", "dsz"),
    b"#PES": ("pes",),
    b"#PEC": ("pec", "pes"),
    b"%vsm%": ("vp3",),
    b"\x5d\xfc\xc8": ("hus",),
    b"\x5b\xaf\xc8": ("hus",),
}
_END_MARKS = {"jef": b"\x80\x10", "dsz": b"\x90"}
_STOP_AT_THEIR_END = ("dst", "dsb", "u01", "tbf", "vp3")
_END_WITH_STITCHES = ("dst", "dsb", "dsz", "u01", "exp", "sew")
_PADDING = b"\0\x1a\xff "
_PEC_BLOCK, _PEC_HEADER = 512, 16
_PCS_RECORD = 9


class DamagedError(Exception):
    """Its text says how the damage shows."""


class _Watched(io.BytesIO):
    ran_out = False

    def read(self, size: int | None = -1) -> bytes:
        content = super().read(size)
        self.ran_out |= len(content) < (size or 0)
        return content


def read_whole(content: bytes, kind: str) -> Any:
    """The pystitch pattern."""
    if (own := _kinds_of(content)) and kind not in own:
        raise DamagedError(f"it starts like a {own[0].upper()} file")
    if not own and kind in {"jef"}.union(*_MAGIC.values()):
        raise DamagedError(f"it does not start like a {kind.upper()} file")
    native, stream = pystitch.EmbPattern(), _Watched(content := _mended(content, kind))
    reader = next(item["reader"] for item in pystitch.supported_formats() if item["extension"] == kind)
    reader.read(stream, native, {"trim_distance": None})  # else it takes each long jump in a JEF for a trim
    if (kind in _STOP_AT_THEIR_END and stream.ran_out) or not _has_end_mark(content, kind):
        raise DamagedError("it is cut short")
    if kind in _END_WITH_STITCHES and len(content[stream.tell() :].strip(_PADDING)) > 4:
        raise DamagedError("its stitches break off before its end")
    if (size := _stated_size(content, kind)) and native.stitches:
        left, top, right, bottom = native.bounds()
        if max(abs(right - left - size[0]), abs(bottom - top - size[1])) > 10 + 0.02 * max(size):
            raise DamagedError("its stitches do not have the size that its header gives")
    return native


def _kinds_of(content: bytes) -> tuple[str, ...]:
    start, colours = struct.unpack_from("<I20xI", content.ljust(28))
    is_jef = colours and start in (116 + 8 * colours, 116 + 4 * colours)
    return next((kinds for magic, kinds in _MAGIC.items() if content.startswith(magic)), ("jef",) * bool(is_jef))


def _mended(content: bytes, kind: str) -> bytes:
    """As the reader needs it: a PCS without padding after its last stitch, and a PES that starts with a jump."""
    if kind == "pcs":
        start = 6 + 4 * struct.unpack_from("<H", content, 2)[0]
        records = (len(content) - start) // _PCS_RECORD  # the header counts only the stitches among them
        if content[0] != 0x32 or records < struct.unpack_from("<H", content, start - 2)[0]:
            raise DamagedError("it is cut short")
        return content[: start - (start - len(content.rstrip(b"\0"))) // _PCS_RECORD * _PCS_RECORD]
    if kind in ("pes", "pec"):
        block = _PEC_BLOCK + (8 if content.startswith(b"#PEC") else struct.unpack_from("<I", content, 8)[0])
        end, at = block + int.from_bytes(content[block + 2 : block + 5], "little"), block + _PEC_HEADER
        if len(content) < end or 0xFF not in content[end - 4 : end + 4]:
            raise DamagedError("it is cut short")
        if not all(byte & 0x80 and byte & 0x30 for byte in content[at : at + 4 : 2]) or content[at] == 0xFE:
            return content[:at] + b"\x90\0\x90\0" + content[at:]
    return content


def _has_end_mark(content: bytes, kind: str) -> bool:
    if kind in ("exp", "sew"):  # they need none, but each record has two bytes
        return len(content) % 2 == 0 or content.endswith(b"\x1a")
    if kind == "jef":  # pictures of the design may follow
        start, points = struct.unpack_from("<I24xI", content)
        return _END_MARKS[kind] in content[start + 2 * points - 8 :][:16] or content.endswith(_END_MARKS[kind])
    return content.rstrip(_PADDING).endswith(_END_MARKS.get(kind, b""))


def _stated_size(content: bytes, kind: str) -> tuple[float, float] | None:
    """In tenths of a mm, for the formats whose writers agree on what it means."""
    if kind == "hus":
        right, top, left, bottom = struct.unpack_from("<4h", content, 12)
        return right - left, top - bottom
    if kind == "vp3":
        at = 15 + struct.unpack_from(">H", content, 6)[0]
        right, top, left, bottom = struct.unpack_from(">4i", content, at + 2 + struct.unpack_from(">H", content, at)[0])
        return (right - left) / 100, abs(top - bottom) / 100
    return None
