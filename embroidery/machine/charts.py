"""Thread charts: the stitch library's, GIMP palettes and spreadsheets."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...imaging.color_names import parse_colour
from ...support.errors import SheenError
from ...support.libraries import require
from ...support.tables import read_table, read_text
from .threads import Thread

BUILT_IN = {"Janome": "EmbThreadJef", "Brother": "EmbThreadPec"}
DEFAULT_CHART = "Janome"
CHART_SUFFIXES = (".gpl", ".csv", ".tsv")
MAX_THREADS = 20_000

_LAST_BROTHER_THREAD = 61  # machines read the colours after it as the steps of an appliqué
_HEADINGS = {
    "red": r"r|red|rot|rouge|rojo",
    "green": r"g|green|grün|vert|verde",
    "blue": r"b|blue|blau|bleu|azul",
    "hex": r".*(hex|rgb|html).*",
    "code": r"(thread|colou?r|farb|cat|catalog|catalogue|item)?(code|number|nummer|no|nr|id)|sku|catalog|catalogue|",
    "name": r"(thread|colou?r|farb)?(name|description|nom|nombre)",
    "brand": r"brand|make|maker|manufacturer|marke|marque",
    "stock": r"(in)?stock|owned|qty|quantity|spools|cones|onhand",
    "colour": r"colou?r|farbe|couleur",
}
_NONE_LEFT = re.compile(r"|0+([.,]0*)?|-.*|no?|false|out|none|nein|non|falsch|faux", re.IGNORECASE)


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
    """Lines are `red green blue name code`, as Ink/Stitch writes them; the code may also come first."""
    brand = ""
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), 1):
        if line.lower().startswith("name:"):
            brand = line[5:].strip().removeprefix("Ink/Stitch:").strip()
        elif line and not line.lower().startswith(("#", "gimp palette", "columns:")):
            words = line.split()
            rgb = _colour(" ".join(words[:3]), path, number)
            codes = [index for index in (-1, 3) if len(words) > 3 and re.search(r"\d", words[index])]
            code = words.pop(codes[0]) if codes else ""
            yield Thread(rgb, code, " ".join(words[3:]), brand)


def _read_sheet(path: Path) -> Iterator[Thread]:
    rows = read_table(path)
    start, columns = _find_headings(rows, path)
    for number, row in enumerate(rows[start + 1 :], start + 2):
        cells = {role: " ".join(row[index].split()) for role, index in columns.items()}
        colour = " ".join(re.sub(r"^(\d+)[.,]0+$", r"\1", cells[role]) for role in _colour_roles(columns)).strip()
        is_note = (not colour and sum(map(bool, row)) <= 1) or row[0].lower() in ("total", "sum")
        if is_note or row == rows[start] or _NONE_LEFT.fullmatch(cells.get("stock", "1")):
            continue
        name = cells.get("name", "" if _colour_roles(columns) == ["colour"] else cells.get("colour", ""))
        yield Thread(_colour(colour, path, number), cells.get("code", ""), name, cells.get("brand", ""))


def _find_headings(rows: Sequence[Sequence[str]], path: Path) -> tuple[int, dict[str, int]]:
    for index, row in enumerate(rows[:50]):
        columns: dict[str, int] = {}
        for column, cell in enumerate(row):
            word = re.sub(r"[\W_]", "", cell[:80].lower())
            roles = [role for role, pattern in _HEADINGS.items() if re.fullmatch(pattern, word)]
            if roles and (word or cell == "#"):
                columns.setdefault(roles[0], column)
        if _colour_roles(columns) and len(columns) > len(_colour_roles(columns)):
            return index, columns
    raise SheenError(f"{path} needs a row of headings: code or name, and either hex or red, green and blue.")


def _colour_roles(columns: dict[str, int]) -> list[str]:
    choices = (["red", "green", "blue"], ["hex"], ["colour"])
    return next((roles for roles in choices if columns.keys() >= set(roles)), [])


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
