"""A survey's header, and the columns that say whose answer a row is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ...support.errors import SheenError
from .rankings import LAYOUTS, Rankings, Row, find_rankings
from .words import grid_item, is_blank, is_total, name_key, role_of, saw_preview

_ROWS_SEARCHED, _ROWS_JUDGED = 30, 2000
_MOST_COLUMNS = 500


@dataclass(frozen=True)
class Columns:
    header: Row
    roles: dict[str, int]
    rankings: Rankings

    def cell(self, row: Row, role: str) -> str:
        return row[self.roles[role]] if role in self.roles else ""

    @property
    def one_style_a_row(self) -> bool:
        return "style" in self.roles

    @property
    def unused(self) -> list[int]:
        used = {*self.roles.values(), *self.rankings.columns}
        return [index for index, name in enumerate(self.header) if name and index not in used]


def find_columns(rows: Sequence[Row]) -> tuple[int, Columns]:
    """The header's index, below any title rows, and what its columns hold."""
    if not rows:
        raise SheenError("The survey is empty.")
    index = max(range(min(len(rows), _ROWS_SEARCHED)), key=lambda n: _header_likeness(rows[n]))
    header = _without_questions(rows[index])
    body = [row for row in rows[index + 1 :] if any(row) and row != rows[index] and not is_total(row)]
    if not body:
        raise SheenError(f"The survey has no answers below its header. {LAYOUTS}")
    if sum(map(bool, header)) > _MOST_COLUMNS:
        raise SheenError(f"The survey has more than {_MOST_COLUMNS} columns.")
    roles, free = _roles(header, body), [n for n, name in enumerate(header) if name and not role_of(name)]
    rankings = find_rankings(header, body[:_ROWS_JUDGED], free, roles.get("style"))
    kept = {role: n for role, n in roles.items() if role not in ("style", "amount") or n in rankings.columns}
    _check_named(columns := Columns(header, kept, rankings), body)
    return index, columns


def _header_likeness(row: Row) -> tuple[bool, int]:
    """A title fills only the first cell, and a column of row numbers may have no heading."""
    filled = sum(map(bool, row[1:]))
    return bool(filled) and any(map(role_of, row)), filled


def _without_questions(header: Row) -> list[str]:
    """A form repeats its question before each item of a grid. Two grids keep theirs, which tell them apart."""
    items = [grid_item(name) for name in header]
    asked = {name.rpartition("[")[0] for name, item in zip(header, items, strict=True) if item != name}
    return items if len(asked) == 1 else list(header)


def _roles(header: Row, body: Sequence[Row]) -> dict[str, int]:
    """An anonymous form still has columns for name and address, which then name nobody."""
    found = sorted((role, n) for n, name in enumerate(header) if (role := role_of(name)))
    people = [n for (role, _), n in found if role == "customer"]
    unnamed = {n for n in people if all(is_blank(row[n]) or row[n].casefold().startswith("anonym") for row in body)}
    return {role: column for (role, _), column in reversed(found) if column not in unnamed}


def _check_named(columns: Columns, body: Sequence[Row]) -> None:
    """Columns whose values combine once each, as customers, designs and rounds do, must not be pooled unasked."""
    values = {n: {name_key(row[n]) for row in body} for n in (*columns.roles.values(), *columns.unused)}
    named = list(columns.roles.values())
    repeating = [n for n in columns.unused if len(values[n]) < len(body) or None not in map(saw_preview, values[n])]
    factors = named + repeating

    def tell_apart(chosen: list[int]) -> bool:
        return len({tuple(name_key(row[n]) for n in chosen) for row in body}) == len(body)

    is_crossed = len(factors) > 1 and math.prod(len(values[n]) for n in factors) <= 1.5 * len(body)
    if is_crossed and not tell_apart(named) and tell_apart(factors):
        names = ", ".join(repr(columns.header[n]) for n in repeating)
        raise SheenError(
            f"The answers are told apart by {names[:300]}. Head each of those customer, design or preview, "
            "or delete it to count the answers together."
        )
