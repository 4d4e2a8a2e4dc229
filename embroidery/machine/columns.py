"""Which column of a thread chart holds what. Its values decide, and its heading only among those that could."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...imaging.color_names import parse_colour
from ...support.errors import SheenError

_HEADINGS = {
    "red": r"r|red|rot|rouge|rojo",
    "green": r"g|green|grün|vert|verde",
    "blue": r"b|blue|blau|bleu|azul",
    "hex": r".*(hex|rgb|html).*",
    "code": r".*(code|number|nummer|no|nr|id|sku|catalog|catalogue|article|#)",
    "stock": r".*(stock|owned|qty|quantity|spools|cones|onhand|available|bestand).*",
    "brand": r"brand|make|maker|manufacturer|marke|marque",
    "name": r".*(name|description|nom|nombre)",
    "colour": r"colou?r|farbe|couleur",
}
_CODE = re.compile(r"[\w./+-]{1,12}( \d+)?")
_NONE_LEFT = re.compile(r"|-.*|n|no|non|nein|none|n/?a|false|falsch|faux|discontinued|(.*\b)?out\b.*|not .*")
_SOME_LEFT = re.compile(r"y|yes|ja|oui|s[ií]|x|✓|✔|true|wahr|vrai|ok|low( stock)?|in( stock)?|available")
_TITLE_ROWS = 50


@dataclass(frozen=True)
class Columns:
    first_row: int
    colour: list[int]
    code: int | None
    name: int | None
    brand: int | None
    stock: int | None


def find_columns(rows: Sequence[Sequence[str]], path: Path) -> Columns:
    start, colour = _find_headings(rows, path)
    headings, roles = rows[start - 1], list(map(_role, rows[start - 1]))
    threads = [row for row in rows[start:] if parse_colour(colour_text(row, colour))]
    values = {
        index: [row[index] for row in threads if row[index]] for index in range(len(roles)) if index not in colour
    }

    def having(*wanted: str | None) -> list[int]:
        return [index for index in values if roles[index] in wanted]

    def only(candidates: list[int], what: str) -> int | None:
        if len(candidates) > 1:
            names = " or ".join(repr(headings[index]) for index in candidates)
            raise SheenError(
                f"In {path}, the {what} could be {names}. Head one column just {what!r}, or delete the rest."
            )
        return next(iter(candidates), None)

    def plainest(candidates: list[int], what: str) -> int | None:
        return only([index for index in candidates if headings[index].lower() == what] or candidates, what)

    coded = [index for index in having("code", "colour", None) if _are_codes(values[index], roles[index] == "code")]
    coded = [index for index in coded if not _are_row_numbers(values[index])] or [own for own in coded if roles[own]]
    code = plainest([index for index in coded if roles[index] == "code"] or coded, "code")
    names = [index for index in [*having("name"), *having("colour")] if index != code]
    if code is None and not names and threads:
        raise SheenError(f"{path} has no column of thread codes or names. Head one 'code'.")
    name, brand = (next(iter(found), None) for found in (names, having("brand")))
    return Columns(start, colour, code, name, brand, plainest(having("stock"), "stock"))


def _find_headings(rows: Sequence[Sequence[str]], path: Path) -> tuple[int, list[int]]:
    """The row after them, and the columns of the colour."""
    for start, headings in enumerate(rows[:_TITLE_ROWS], 1):
        roles = list(map(_role, headings))
        choices = (own for own in (("red", "green", "blue"), ("hex",), ("colour",)) if set(own) <= set(roles))
        if (colour := [roles.index(role) for role in next(choices, ())]) and sum(map(bool, headings)) > len(colour):
            return start, colour
    raise SheenError(f"{path} needs a row of headings: code or name, and either hex or red, green and blue.")


def colour_text(row: Sequence[str], columns: list[int]) -> str:
    return " ".join(row[index] for index in columns).strip()


def is_in_stock(cell: str) -> bool | None:
    """None if the words do not say."""
    if number := re.match(r"[+-]?\d+([.,]\d+)?", cell):
        return float(number[0].replace(",", ".")) > 0
    return False if _NONE_LEFT.fullmatch(cell.lower()) else True if _SOME_LEFT.fullmatch(cell.lower()) else None


def _role(heading: str) -> str | None:
    word = re.sub(r"[^\w#]|_", "", heading[:80].lower())
    return next((role for role, pattern in _HEADINGS.items() if re.fullmatch(pattern, word)), None)


def _are_codes(values: list[str], is_headed: bool) -> bool:
    """Short words that tell the threads apart. Unless the heading says so, they have digits and are no amounts."""
    if not values or (len(set(values)) < 0.8 * len(values) and not is_headed):
        return False
    fitting = sum(
        bool(
            _CODE.fullmatch(value) and (is_headed or (re.search(r"\d", value) and not re.fullmatch(r"\d+\.\d+", value)))
        )
        for value in values
    )
    return fitting >= 0.8 * len(values)


def _are_row_numbers(values: list[str]) -> bool:
    return any(values == [str(number + first) for number in range(len(values))] for first in (0, 1))
