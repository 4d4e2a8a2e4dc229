"""Reading customers' rankings from a spreadsheet."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ...support.errors import SheenError
from ...support.ordering import natural_order
from ...support.tables import read_table
from .columns import Columns, find_columns
from .rankings import MAX_STYLES
from .words import is_total, name_key, saw_preview, tidy

MAX_DESIGNS = 200
ONE_DESIGN = "all"


@dataclass(frozen=True)
class Answer:
    """One customer's ranking for one design."""

    customer: str
    design: str
    preview: bool | None
    """None where the survey does not say."""
    ranking: tuple[str, ...]
    """Best first; it may leave styles out."""


@dataclass(frozen=True)
class Survey:
    answers: list[Answer]
    styles: list[str]
    designs: list[str]
    notes: list[str] = field(default_factory=list)
    """What was left out."""


def read_survey(path: str | Path) -> Survey:
    if Path(path).suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise SheenError(f"{Path(path).name} is a workbook. Save its sheet as CSV, or paste its cells.")
    tidied = cache(tidy)
    rows = [[tidied(cell) for cell in row] for row in read_table(path)]
    index, columns = find_columns(rows)
    reader = _Reader(columns)
    for number, row in enumerate(rows[index + 1 :], index + 2):
        try:
            if any(row) and row != rows[index]:  # two exports, one below the other, repeat the header
                reader.add(number, row)
        except SheenError as error:
            raise SheenError(f"Row {number} of the survey: {error}") from error
    return reader.survey()


def parse_survey(text: str) -> Survey:
    """The same for CSV text, or for cells pasted from a spreadsheet."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "pasted survey"
        path.write_bytes(text.encode("utf-8-sig", "replace"))
        return read_survey(path)


class _Names(dict[str, str]):
    """Each name as it was first spelled."""

    def __init__(self, kind: str, most: float) -> None:
        self.kind, self.most = kind, most

    def add(self, name: str) -> str:
        if not name:
            raise SheenError(f"its {self.kind} is empty. Fill in every row; merged cells are saved as empty ones.")
        name = self.setdefault(name_key(name), name)
        if len(self) > self.most:
            raise SheenError(f"there are more than {self.most} {self.kind}s. Check the {self.kind} column.")
        return name

    def in_order(self) -> list[str]:
        return sorted(self.values(), key=natural_order)


class _Reader:
    def __init__(self, columns: Columns) -> None:
        if columns.one_style_a_row and "customer" not in columns.roles:
            raise SheenError("With one style in each row, the survey needs a column headed customer.")
        self.columns, self.preview = columns, cache(saw_preview)
        self.styles, self.designs = _Names("style", MAX_STYLES), _Names("design", MAX_DESIGNS)
        self.customers = _Names("customer", float("inf"))
        self.places: dict[tuple[str, str, bool | None], dict[int, str]] = {}
        self.first_rows: dict[tuple[str, str, bool | None], int] = {}
        self.unanswered: list[int] = []
        self.times: Counter[tuple[object, ...]] = Counter()
        self.namesakes: list[int] = []
        for style in columns.rankings.styles:
            self.styles.add(style)

    def add(self, number: int, row: Sequence[str]) -> None:
        if is_total(row) or not (choices := self.columns.rankings.choices(row)):
            if (style := self.columns.cell(row, "style")) and not is_total(row):
                self.styles.add(style)
            else:
                self.unanswered.append(number)
            return
        key = self._key(number, row)
        asked = *key, name_key(self.columns.cell(row, "style"))
        self.times[asked] += 1
        if self.times[asked] > 1:
            key = f"{key[0]} ({self.times[asked]})", *key[1:]
            self.namesakes.append(number)
        self.first_rows.setdefault(key, number)
        for place, style in choices:
            _enter(self.places.setdefault(key, {}), place, self.styles.add(style))

    def _key(self, number: int, row: Sequence[str]) -> tuple[str, str, bool | None]:
        roles, cell = self.columns.roles, self.columns.cell
        preview = self.preview(cell(row, "preview"))
        if preview is None and "preview" in roles:
            heading = self.columns.header[roles["preview"]]
            raise SheenError(f"{heading} is {cell(row, 'preview')!r}. Write yes if the previews were shown, else no.")
        customer = self.customers.add(cell(row, "customer")) if "customer" in roles else f"row {number}"
        return customer, self.designs.add(cell(row, "design") if "design" in roles else ONE_DESIGN), preview

    def survey(self) -> Survey:
        for key, places in self.places.items():
            if max(places) != len(places):
                given = ", ".join(map(str, sorted(places)))
                raise SheenError(f"Row {self.first_rows[key]} of the survey: the places {given} leave a gap.")
        if not self.places or len(self.styles) < 2:
            raise SheenError("The survey needs at least one answer and two styles.")
        answers = [Answer(*key, tuple(places[n] for n in sorted(places))) for key, places in self.places.items()]
        return Survey(answers, self.styles.in_order(), self.designs.in_order(), self._notes())

    def _notes(self) -> list[str]:
        notes = {
            "Rows not counted": _some(self.unanswered),
            "Rows counted as another customer of the same name": _some(self.namesakes),
            "Columns not used": ", ".join(self.columns.header[n] for n in self.columns.unused)[:300],
        }
        return [f"{kind}: {names}." for kind, names in notes.items() if names]


def _some(rows: list[int]) -> str:
    return ", ".join(map(str, rows[:10])) + "…" * (len(rows) > 10)


def _enter(places: dict[int, str], place: int, style: str) -> None:
    if style in places.values():
        raise SheenError(f"{style} is ranked twice in one answer.")
    if places.setdefault(place, style) != style:
        raise SheenError(f"{places[place]} and {style} both have place {place}. Give each place to one style.")
