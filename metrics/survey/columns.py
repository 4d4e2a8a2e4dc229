"""Finding a survey's header, and the rankings in each of its layouts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap

from ...support.errors import SheenError
from .words import grid_item, is_anonymous, is_blank, place_of, role_of

_LAYOUTS = (
    "Head the columns customer, design and preview (each optional), and then either first, second, third; "
    "or style and rank; or one column for each style, holding its rank."
)
_ROWS_SEARCHED = 30


@dataclass(frozen=True)
class Columns:
    header: Sequence[str]
    roles: dict[str, int]
    places: dict[int, int]
    """Columns that hold the style in some place, and that place."""
    styles: list[int]
    """Columns that hold the place of the style that heads them."""

    def cell(self, row: Sequence[str], role: str) -> str:
        return row[self.roles[role]] if role in self.roles else ""

    @property
    def one_style_a_row(self) -> bool:
        return "style" in self.roles

    @property
    def unused(self) -> list[str]:
        used = {*self.roles.values(), *self.places, *self.styles}
        return [name for index, name in enumerate(self.header) if name and index not in used]

    def choices(self, row: Sequence[str]) -> list[tuple[int, str]]:
        """The row's places and styles."""
        if self.places:
            return [(place, row[index]) for index, place in self.places.items() if not is_blank(row[index])]
        if self.styles:
            return [(_place(row[n]), self.header[n]) for n in self.styles if not _unranked(row[n])]
        rank = self.cell(row, "rank")
        if self.one_style_a_row:
            return [] if _unranked(rank) else [(_place(rank), self.cell(row, "style"))]
        names = (name.strip() for name in re.split("[;>]" if re.search("[;>]", rank) else ",", rank))
        return list(enumerate((name for name in names if not is_blank(name)), 1))


def find_columns(rows: Sequence[Sequence[str]]) -> tuple[int, Columns]:
    """The header's index, below any title rows, and what its columns hold."""
    searched = rows[:_ROWS_SEARCHED]
    if not searched:
        raise SheenError("The survey is empty.")
    index = max(range(len(searched)), key=lambda n: _header_likeness(searched[n], searched))
    header, body = _without_questions(rows[index]), rows[index + 1 :]
    roles, places = _roles(header, body), {n: place for n, name in enumerate(header) if (place := place_of(name))}
    facts = {role: column for role, column in roles.items() if role not in ("style", "rank")}
    if not any(map(any, body)):
        raise SheenError(f"The survey has no answers below its header. {_LAYOUTS}")
    if places and not _are_styles(header, places, body):
        if sorted(places.values()) != list(range(1, len(places) + 1)):
            raise SheenError(f"The choice columns ({', '.join(header[n] for n in places)}) skip or repeat a place.")
        return index, Columns(header, facts, places, [])
    if "rank" in roles:
        if "style" not in roles and all(place_of(row[roles["rank"]]) for row in body if row[roles["rank"]]):
            raise SheenError(f"The survey has ranks but no column headed style. {_LAYOUTS}")
        return index, Columns(header, roles, {}, [])
    styles = _rank_columns(header, body, [n for n, name in enumerate(header) if name and not role_of(name)])
    if len(styles) < 2:
        raise SheenError(f"No rankings were found under {', '.join(filter(None, header))[:200]}. {_LAYOUTS}")
    return index, Columns(header, facts, {}, styles)


def _header_likeness(row: Sequence[str], rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """A place such as `1st` is a heading, unless other rows hold places in its column."""

    def is_heading(column: int, cell: str) -> bool:
        names_place = place_of(cell) and not cell.isdigit()
        return bool(role_of(cell) or (names_place and not any(_is_answer(other, row, column) for other in rows)))

    filled = sum(map(bool, row))
    return filled > 1 and any(starmap(is_heading, enumerate(row))), filled


def _is_answer(row: Sequence[str], header: Sequence[str], column: int) -> bool:
    return row != header and bool(place_of(row[column])) and not row[column].isdigit()


def _without_questions(header: Sequence[str]) -> list[str]:
    """A form repeats its question before each item of a grid. Two grids keep theirs, which tell them apart."""
    items = [grid_item(name) for name in header]
    asked = {name.rpartition("[")[0] for name, item in zip(header, items, strict=True) if item != name}
    return items if len(asked) == 1 else list(header)


def _roles(header: Sequence[str], body: Sequence[Sequence[str]]) -> dict[str, int]:
    """An anonymous form still has columns for name and address, which then name nobody."""
    found = sorted((role, n) for n, name in enumerate(header) if (role := role_of(name)))
    unnamed = {n for (role, _), n in found if role == "customer" and all(is_anonymous(row[n]) for row in body)}
    return {role: column for (role, _), column in reversed(found) if column not in unnamed}


def _are_styles(header: Sequence[str], places: dict[int, int], body: Sequence[Sequence[str]]) -> bool:
    """Whether columns headed 1, 2, 3 are numbered styles that hold ranks, and not places that hold styles."""
    cells = [[row[n] for n in places] for row in body]
    if not all(header[n].isdigit() for n in places) or not all(_unranked(c) or c.isdigit() for r in cells for c in r):
        return False
    if any(cell.isdigit() and int(cell) > len(places) for row in cells for cell in row):
        return False
    if any(row != sorted(row, key=_unranked) for row in cells):
        return True
    raise SheenError(
        "Columns headed 1, 2, 3 that hold numbers could be places or styles. "
        "Head them first, second, third if they are places, or Style 1, Style 2 if they are styles."
    )


def _rank_columns(header: Sequence[str], body: Sequence[Sequence[str]], others: list[int]) -> list[int]:
    """Those that mostly hold places. Times, ages and comments do not; a column with one typing slip still does."""

    def holds_ranks(column: int) -> bool:
        cells = [row[column] for row in body[:2000] if not _unranked(row[column]) and row[column] != header[column]]
        return 2 * sum(0 < (place_of(cell) or 0) <= len(others) for cell in cells) >= len(cells)

    return [column for column in others if holds_ranks(column) and any(row[column] for row in body)]


def _unranked(cell: str) -> bool:
    return is_blank(cell) or cell == "0"


def _place(cell: str) -> int:
    if (place := place_of(cell)) is None:
        raise SheenError(f"{cell!r} is not a rank. Give 1 for the best, 2 for the next, and so on.")
    return place
