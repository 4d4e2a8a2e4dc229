"""CSV files that go to and come from spreadsheets."""

import codecs
import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from .errors import SheenError
from .files import atomic_write

MAX_BYTES = 20_000_000
MAX_CELLS = 5_000_000

_SEPARATORS = "\t;,|"  # on a tie the earlier wins: where there are semicolons, commas are decimal marks
_ROWS_SAMPLED = 200
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_WHOLE = re.compile(r"(\d+)(?:[.,]0{1,2})?(?:[Ee]\+0+)?")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?")


def write_table(path: str | Path, rows: Iterable[Sequence[object]]) -> None:
    """Write rows as they come. None is an empty cell, and text that would run as a formula gets a leading '."""
    with atomic_write(Path(path)) as scratch, scratch.open("wb") as file:
        _write_rows(file, rows)


def table_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    _write_rows(file := io.BytesIO(), rows)
    return file.getvalue()


def _write_rows(file: BinaryIO, rows: Iterable[Sequence[object]]) -> None:
    # The byte-order mark tells Excel that the file is UTF-8.
    csv.writer(codecs.getwriter("utf-8-sig")(file, "replace")).writerows([_guard(cell) for cell in row] for row in rows)


def read_table(path: str | Path) -> list[list[str]]:
    """Every row, with stripped cells, padded to one width. Blank rows stay, so row n of the sheet is item n - 1."""
    text = read_text(path)
    declared = re.match(r'"?sep=(.)"?[\r\n]', text, re.IGNORECASE)
    try:
        rows = _within_limit(
            islice(_rows(text, declared[1] if declared else _separator(text)), bool(declared), None), path
        )
    except csv.Error as error:
        raise SheenError(f"Cannot read {path} as a table: {error}. Check that its quotes are closed.") from error
    width = max(map(len, rows), default=0)
    return [[*map(_unguard, row), *[""] * (width - len(row))] for row in rows]


def without_zero_decimals(cell: str) -> str:
    """A whole number as it was typed, before a spreadsheet made it 1800.0."""
    return whole[1] if (whole := _WHOLE.fullmatch(cell)) else cell


def _within_limit(rows: Iterable[list[str]], path: str | Path) -> list[list[str]]:
    """Stops at the first row that passes the limit. A blank row counts as a cell."""
    kept, width = [], 1
    for row in rows:
        kept.append(row)
        width = max(width, len(row))
        if width * len(kept) > MAX_CELLS:
            raise SheenError(f"{path} has more than {MAX_CELLS:,} cells.")
    return kept


def read_text(path: str | Path) -> str:
    """A user's text file, in UTF-8 or UTF-16."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SheenError(f"Cannot read {path}: {error.strerror or error}.") from error
    if len(content) > MAX_BYTES:
        raise SheenError(f"{path} is larger than {MAX_BYTES // 10**6} MB.")
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:  # a spreadsheet's plain "CSV" does not say which code page its accents are in
        text = "\0"
    if "\0" in text:
        raise SheenError(f'{path} is not text that can be read. Save it as UTF-8 (in a spreadsheet, "CSV UTF-8").')
    return text


def _rows(text: str, separator: str) -> Iterable[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)


def _separator(text: str) -> str:
    """The one that gives the most rows the same number of columns. `csv.Sniffer` gives up at a title row."""

    def agreeing_rows(separator: str) -> float:
        try:
            widths = Counter(len(row) for row in islice(_rows(text, separator), _ROWS_SAMPLED) if row)
        except csv.Error:
            return -1
        agreeing = max((count for width, count in widths.items() if width > 1), default=0)
        # A few semicolons in a table of one column are part of its text.
        return agreeing if 3 * agreeing >= widths[1] and agreeing else 0.5 * (separator == ",")

    best = max(_SEPARATORS, key=agreeing_rows)
    return best if agreeing_rows(best) > 0 else ","


def _guard(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def _unguard(cell: str) -> str:
    return (cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell).strip()
