"""Thread charts: the stitch library's, GIMP palettes and spreadsheets."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...imaging.color_names import parse_colour
from ...support.errors import SheenError
from ...support.libraries import require
from ...support.tables import read_table, read_text, without_zero_decimals
from .columns import colour_text, find_columns, is_in_stock
from .threads import Thread

BUILT_IN = {"Janome": "EmbThreadJef", "Brother": "EmbThreadPec"}
DEFAULT_CHART = "Janome"
CHART_SUFFIXES = (".gpl", ".csv", ".tsv")
MAX_THREADS = 20_000

_LAST_BROTHER_THREAD = 61  # machines read the colours after it as the steps of an appliqué
_LAB = re.compile(r"\s+-?\d+\.\d+([,;\s]+-?\d+\.\d+){2}$")


def load_chart(source: str | Path = DEFAULT_CHART, stock: str = "") -> list[Thread]:
    """A built-in chart by name, or a .gpl or CSV file, cut down to the codes in `stock` if it lists any."""
    name = str(source).title()
    threads = _built_in(name) if name in BUILT_IN else _read(Path(source))
    return _in_stock(threads, stock) if stock.strip() else threads


def _built_in(brand: str) -> list[Thread]:
    threads = require(f"pystitch.{BUILT_IN[brand]}", "pystitch").get_thread_set()[1:]
    return [
        Thread((item.get_red(), item.get_green(), item.get_blue()), item.catalog_number, item.description, brand)
        for item in threads[: _LAST_BROTHER_THREAD if brand == "Brother" else None]
    ]


def _read(path: Path) -> list[Thread]:
    if path.suffix.lower() not in CHART_SUFFIXES:
        raise SheenError(f"{path} is not a thread chart. Give {' or '.join(BUILT_IN)}, or a .gpl or .csv file.")
    threads = []
    for thread in _read_gpl(path) if path.suffix.lower() == ".gpl" else _read_sheet(path):
        threads.append(thread)
        if len(threads) > MAX_THREADS:
            raise SheenError(f"{path} has more than {MAX_THREADS:,} threads.")
    if not threads:
        raise SheenError(f"{path} lists no threads, or none that is in stock.")
    if len(threads) > 1 and max(max(thread.rgb) for thread in threads) == 1:
        raise SheenError(f"{path} gives colours from 0 to 1. Give them from 0 to 255.")
    return list(dict.fromkeys(threads))


def _read_gpl(path: Path) -> Iterator[Thread]:
    """Lines are `red green blue name code`, as Ink/Stitch writes them. The code may come first, and Lab last."""
    brand = ""
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), 1):
        if line.lower().startswith("name:"):
            brand = line[5:].strip().removeprefix("Ink/Stitch:").strip()
        elif line and not line.lower().startswith(("#", "gimp palette", "columns:")):
            words = (line := re.sub(r"(?i)\s+n/a$", "", _LAB.sub("", line[:500]))).split()
            rgb = _colour(" ".join(words[:3]), path, number)
            codes = [index for index in (-1, 3) if len(words) > 3 and re.search(r"\d", words[index])]
            # A code of letters is known only by the gap that sets it apart from the name.
            codes += [-1] * (len(words) > 4 and bool(re.search(r"(\t|  )\s*[A-Za-z-]+$", line)))
            code = words.pop(codes[0]) if codes else ""
            yield Thread(rgb, code, " ".join(words[3:]), brand)


def _read_sheet(path: Path) -> Iterator[Thread]:
    rows = [[without_zero_decimals(cell) for cell in row] for row in read_table(path)]
    columns = find_columns(rows, path)
    for number, row in enumerate(rows[columns.first_row :], columns.first_row + 1):
        colour = colour_text(row, columns.colour)
        is_note = (not colour and sum(map(bool, row)) <= 1) or row[0].lower() in ("total", "sum")
        if is_note or row == rows[columns.first_row - 1]:
            continue
        if (is_stocked := columns.stock is None or is_in_stock(row[columns.stock])) is None:
            raise SheenError(f"{path}, line {number}: the stock is unclear. Give a number, yes or no.")
        if is_stocked:
            texts = (
                "" if at is None else " ".join(row[at].split()) for at in (columns.code, columns.name, columns.brand)
            )
            yield Thread(_colour(colour, path, number), *texts)


def _colour(text: str, path: Path, line: int) -> tuple[int, int, int]:
    if rgb := parse_colour(text):
        return rgb
    raise SheenError(f"{path}, line {line}: {text[:40]!r} is not a colour. Give #rrggbb or three numbers up to 255.")


def _in_stock(threads: list[Thread], stock: str) -> list[Thread]:
    def key(code: str) -> str:
        return code.casefold().lstrip("0")  # spreadsheets drop leading zeros

    wanted = {key(code): code for code in re.findall(r"[^\s,;]+", stock)}
    owned = [thread for thread in threads if thread.code and key(thread.code) in wanted]
    found = {key(thread.code) for thread in owned}
    if unknown := [code for short, code in wanted.items() if short not in found] or ([] if owned else [stock]):
        raise SheenError(f"The chart has no thread with the code {', '.join(unknown[:10])}. Check the stock list.")
    return owned
