"""Where a survey's rankings are: in the columns whose values are rankings. Headings only settle a doubt."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

from ...support.errors import SheenError
from .words import is_blank, is_unranked, listed, name_key, place_of, speaks_of_rank

MAX_STYLES = 50
LAYOUTS = "Give columns first, second, third; or style and rank; or one for each style that holds its rank."

Row = Sequence[str]
Choices = list[tuple[int, str]]


@dataclass(frozen=True)
class Rankings:
    columns: list[int]
    choices: Callable[[Row], Choices]
    """A row's places and styles."""
    styles: Sequence[str] = ()
    """Those that the headings name."""
    is_named: bool = False
    """Its headings say that it is a ranking."""


def find_rankings(header: Row, body: Sequence[Row], free: list[int], style: int | None) -> Rankings:
    """Among the `free` columns. `style` is the column of that heading, for a survey with one style in each row."""
    numeric = [n for n in free if _mostly_places([row[n] for row in body], MAX_STYLES)]
    found = [*_by_place(header, body, free, numeric), *_in_one_cell(header, body, set(free) - set(numeric))]
    found += [] if style is None else _by_row(header, numeric, style)
    taken = {n for rankings in found if rankings.is_named for n in rankings.columns}
    found += _by_style(header, body, [n for n in numeric if n not in taken], must_hold=bool(found))
    if len(found := [rankings for rankings in found if rankings.is_named] or found) > 1:
        raise _doubt(header, [rankings.columns for rankings in found])
    if not found:
        raise SheenError(f"No rankings were found under {', '.join(filter(None, header))[:200]}. {LAYOUTS}")
    return found[0]


def _doubt(header: Row, groups: Sequence[Sequence[int]]) -> SheenError:
    names = " or ".join(", ".join(repr(header[n]) for n in group) for group in groups)
    return SheenError(f"The rankings could be in {names[:300]}. Delete the columns that are not part of them.")


def _mostly_places(cells: Sequence[str], most: int) -> bool:
    """Times and comments are not; a column with a typing slip still is."""
    given = [cell for cell in cells if not is_unranked(cell)]
    return any(cells) and 2 * sum(0 < (place_of(cell) or 0) <= most for cell in given) >= len(given)


def _by_style(header: Row, body: Sequence[Row], columns: list[int], must_hold: bool) -> list[Rankings]:
    """A column for each style: together they hold 1, 2, 3… once in each row. One that spoils that is something else."""
    columns = [n for n in columns if _mostly_places([row[n] for row in body], len(columns))]
    rows = [{n: place for n in columns if (place := place_of(row[n]))} for row in body[:200]]

    def faults(row: dict[int, int], without: int | None = None) -> int:
        places = [place for n, place in row.items() if n != without and n in columns]
        return len(places) + max(places, default=0) - 2 * len(set(places))

    while len(columns) > 2 and 2 * sum(map(bool, map(faults, rows))) > len(rows):
        gains = {n: sum(faults(row) - faults(row, n) for row in rows) for n in columns}
        if 2 * (best := max(gains.values())) <= len(rows):
            break
        if len(worst := [n for n in columns if gains[n] == best]) > 1 and sum(map(faults, rows)) == best:
            raise _doubt(header, [[n] for n in worst])
        columns.remove(worst[0])
    if len(columns) < 2 or (must_hold and 2 * sum(map(bool, map(faults, rows))) > len(rows)):
        return []

    def choices(row: Row) -> Choices:
        return [(_place(row[n]), header[n]) for n in columns if not is_unranked(row[n])]

    if all(header[n].isdecimal() for n in columns):
        _check_not_places(header, body, columns)
    return [Rankings(columns, choices, [header[n] for n in columns])]


def _check_not_places(header: Row, body: Sequence[Row], columns: list[int]) -> None:
    """Columns 1, 2, 3 that hold numbers can be read both ways, unless a row has a gap or the readings agree."""
    cells = [[row[n] for n in columns] for row in body]
    if any(row != sorted(row, key=is_unranked) or any(map(speaks_of_rank, row)) for row in cells):
        return
    pairs = [{(place_of(header[n]), place_of(row[n])) for n in columns if place_of(row[n])} for row in body]
    if any(pair[::-1] not in row for row in pairs for pair in row):
        raise SheenError(
            "Columns headed 1, 2, 3 that hold numbers could be places or styles. "
            "Head them first, second, third if they are places, or Style 1, Style 2 if they are styles."
        )


def _by_place(header: Row, body: Sequence[Row], free: list[int], numeric: list[int]) -> list[Rankings]:
    """A column for each place, numbered in its heading: they hold the same styles."""
    numbered = {n: place for n in free if (place := place_of(header[n]))}
    names = {n: {name_key(row[n]) for row in body if not is_blank(row[n])} for n in numbered}
    places = {n: place for n, place in numbered.items() if speaks_of_rank(header[n])}
    if not (is_named := bool(places)):
        worded = [n for n in numbered if n not in numeric or not _mostly_places([*names[n]], len(numbered))]
        stems = {n: re.sub(r"\d", "", header[n]) for n in worded}
        shared = {stems[n] for n, other in combinations(worded, 2) if names[n] & names[other]}
        places = {n: numbered[n] for n in worded if stems[n] in shared}
    if sorted(places.values()) != list(range(1, len(places) + 1)) and is_named:
        raise SheenError(f"The choice columns ({', '.join(header[n] for n in places)}) skip or repeat a place.")

    def choices(row: Row) -> Choices:
        return [(place, row[n]) for n, place in places.items() if not is_blank(row[n])]

    return [Rankings(list(places), choices, is_named=is_named)] if 1 in places.values() else []


def _in_one_cell(header: Row, body: Sequence[Row], columns: set[int]) -> Iterator[Rankings]:
    """Lists whose order varies, unlike addresses and ticked boxes."""
    for n in sorted(columns):
        lists = [[*map(name_key, listed(row[n])[:MAX_STYLES])] for row in body[:200] if not is_blank(row[n])]
        pairs = {pair for names in lists for pair in combinations(names, 2)}
        are_lists = 2 * sum(len(names) > 1 for names in lists) > len(lists)
        is_named = speaks_of_rank(header[n]) and not place_of(header[n])
        if are_lists and (is_named or any(pair[::-1] in pairs for pair in pairs)):
            yield Rankings([n], partial(_listed_in, n), is_named=is_named)


def _listed_in(column: int, row: Row) -> Choices:
    return list(enumerate(listed(row[column]), 1))


def _by_row(header: Row, numeric: list[int], style: int) -> list[Rankings]:
    """One style in each row, beside its rank."""

    def beside(rank: int) -> Rankings:
        def choices(row: Row) -> Choices:
            return [] if is_unranked(row[rank]) else [(_place(row[rank]), row[style])]

        return Rankings([style, rank], choices, is_named=speaks_of_rank(header[rank]))

    return [beside(n) for n in numeric if len(numeric) == 1 or speaks_of_rank(header[n])]


def _place(cell: str) -> int:
    if (place := place_of(cell)) is None:
        raise SheenError(f"{cell!r} is not a rank. Give 1 for the best, 2 for the next, and so on.")
    return place
