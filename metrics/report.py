"""Scores as CSV rows, as JSON and as the table that is drawn or printed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..imaging.files import write_picture
from ..imaging.types import Picture
from ..plots.table import draw_table
from ..support.tables import write_table
from .catalog import Metric
from .evaluate import Row, Scores

MOST_ROWS_SHOWN = 24
_MOST_REASONS_SHOWN = 5
_CSV_DECIMALS = 6


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[list[str]]
    notes: list[str]
    best: list[tuple[int, int]]
    means: list[int]

    def draw(self) -> Picture:
        return draw_table(self.rows, self.title, self.notes, self.best, self.means)

    def __str__(self) -> str:
        first, *rest = (max(map(len, column)) for column in zip(*self.rows, strict=True))
        lines = ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], rest)]) for row in self.rows]
        return "\n".join([*lines, "", *self.notes])


def save_scores(results: Sequence[Scores], path: Path) -> Picture:
    """Write the CSV file `path` and its picture beside it, and return that picture."""
    write_table(path, csv_rows(results))
    picture = to_table(results).draw()
    write_picture(path.with_suffix(".png"), picture)
    return picture


def csv_rows(results: Sequence[Scores]) -> Iterator[list[object]]:
    """A row for each picture, then the mean and standard deviation. Several sets get a column that names them."""
    backbones, roles, several = results[0].backbones, list(results[0].rows[0].partners), len(results) > 1
    columns = [f"{metric.name} [{backbone}; x{metric.scale}]" for metric, backbone in backbones.items()]
    yield [*["set"] * several, "picture", *roles, *columns, "note"]
    for scores in results:
        lead, blanks = [scores.name] * several, [None] * len(roles)
        for row in scores.rows:
            values = [_rounded(row.scores.get(metric.name)) for metric in backbones]
            yield [*lead, row.picture, *row.partners.values(), *values, " ".join(_reasons(row))]
        yield [*lead, "mean", *blanks, *(_rounded(scores.mean(m)) for m in backbones), " ".join(_coverage(scores))]
        if len(scores.rows) > 1:
            yield [*lead, "standard deviation", *blanks, *(_rounded(scores.deviation(m)) for m in backbones), None]


def summary(scores: Scores) -> dict[str, Any]:
    """For a JSON report. What has no score is null."""
    metrics = {
        metric.name: {
            "mean": scores.mean(metric),
            "deviation": scores.deviation(metric),
            "against": metric.against,
            "backbone": backbone,
            "scale": metric.scale,
            "better": "higher" if metric.higher_is_better else "lower",
        }
        for metric, backbone in scores.backbones.items()
    }
    rows = [asdict(row) | {"scores": dict.fromkeys(row.reasons) | row.scores} for row in scores.rows]
    return {"metrics": metrics, "notes": _coverage(scores), "pictures": rows}


def to_table(results: Sequence[Scores], title: str = "") -> Table:
    """One set by picture, with its mean; several by their means, as the papers compare methods."""
    first, metrics = results[0], list(results[0].backbones)
    header = [f"{metric.title} {'↑' if metric.higher_is_better else '↓'}" for metric in metrics]
    means = [{metric.name: scores.mean(metric) for metric in metrics} for scores in results]
    if len(results) > 1:
        rows = [_cells(scores.name, mean, metrics) for scores, mean in zip(results, means, strict=True)]
        return Table(title or "Mean scores", [["set", *header], *rows], _notes(results), _best(means, metrics), [])
    shown = first.rows[:MOST_ROWS_SHOWN] if not all(metric.of_set for metric in metrics) else []
    rows = [["picture", *header], *(_cells(row.picture, row.scores, metrics) for row in shown)]
    if 0 < len(shown) < len(first.rows):
        rows.append([f"… and {len(first.rows) - len(shown):,} more", *[""] * len(metrics)])
    rows.append(_cells(f"mean of {len(first.rows):,}" if shown else "all", means[0], metrics))
    best = [cell for cell in _best([row.scores for row in first.rows], metrics) if cell[0] <= len(shown)]
    return Table(title or f"Scores: {first.name}".removesuffix(": "), rows, _notes(results), best, [len(rows) - 1])


def _cells(name: str, values: Mapping[str, float | None], metrics: Sequence[Metric]) -> list[str]:
    return [name, *("" if (value := values.get(m.name)) is None else f"{value:.{m.decimals}f}" for m in metrics)]


def _best(rows: Sequence[Mapping[str, float | None]], metrics: Sequence[Metric]) -> list[tuple[int, int]]:
    cells = []
    for column, metric in enumerate(metrics, 1):
        values = {n: value for n, row in enumerate(rows, 1) if (value := row.get(metric.name)) is not None}
        if len(set(values.values())) > 1:
            best = (max if metric.higher_is_better else min)(values.values())
            cells += [(n, column) for n, value in values.items() if value == best]
    return cells


def _notes(results: Sequence[Scores]) -> list[str]:
    notes = [
        f"{metric.title}: against the {metric.against.replace('_', ' ')}; {backbone}; × {metric.scale}."
        for metric, backbone in results[0].backbones.items()
    ]
    for scores in results:
        lead = f"{scores.name}: " * (len(results) > 1)
        counts = Counter(reason for row in scores.rows for reason in _reasons(row))
        for reason, times in counts.most_common(_MOST_REASONS_SHOWN):
            name = next(row.picture for row in scores.rows if reason in _reasons(row))
            notes.append(f"{lead}Empty for {name}{f' and {times - 1:,} more' * (times > 1)}: {reason}")
        notes += [lead + note for note in _coverage(scores)]
    return notes


def _reasons(row: Row) -> list[str]:
    return list(dict.fromkeys(row.reasons.values()))


def _coverage(scores: Scores) -> list[str]:
    """What the means leave out, and the sizes of the sets, on which FID depends."""
    total = len(scores.rows)
    scored = {metric: sum(metric.name not in row.reasons for row in scores.rows) for metric in scores.backbones}
    notes = [f"{metric.title} covers {n:,} of {total:,} pictures." for metric, n in scored.items() if n < total]
    if scores.of_set:
        notes.append(
            f"The sets hold {total:,} pictures and {scores.references:,} references; compare only at equal counts."
        )
    return notes


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, _CSV_DECIMALS)
