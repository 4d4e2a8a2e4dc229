"""A tally as JSON, text, a picture and spreadsheets."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from ...imaging.files import write_picture
from ...imaging.geometry import pad
from ...imaging.types import Picture
from ...plots.table import draw_table
from ...support.tables import write_table
from .chart import draw_points
from .tally import ALL_STYLES, Round, Tally

SUFFIXES = (".png", "_products.csv", "_styles.csv")
_MOST_LISTED = 20


def summary(result: Tally) -> dict[str, Any]:
    change = {
        "answers_compared": result.compared,
        "customers_top": {k: round(share, 4) for k, share in result.customer_change.items()},
        "products_top": {g: {k: round(s, 4) for k, s in shares.items()} for g, shares in result.product_change.items()},
    }
    return {
        "rounds": {answered.name: _round_summary(result, answered) for answered in result.rounds},
        **({"change_with_preview": change} if len(result.rounds) > 1 else {}),
        "notes": result.survey.notes,
    }


def _round_summary(result: Tally, answered: Round) -> dict[str, Any]:
    styles, keys = result.survey.styles, ("place", "design", "style", "points")
    best = {group: result.best(answered, group, result.top_counts[-1]) for group in result.groups}
    return {
        "answers": answered.answers,
        "styles": {style: _style_summary(answered, index, styles) for index, style in enumerate(styles)},
        "points": {
            design: dict(zip(styles, row, strict=True))
            for design, row in zip(result.survey.designs, answered.points.tolist(), strict=True)
        },
        "top": {group: [dict(zip(keys, item, strict=True)) for item in items] for group, items in best.items()},
    }


def _style_summary(answered: Round, index: int, styles: list[str]) -> dict[str, Any]:
    wins = zip(styles, answered.wins[index].tolist(), strict=True)
    return {
        "points": int(answered.points[:, index].sum()),
        "win_rate": round(float(answered.win_rate[index]), 4),
        "rank_product": round(float(answered.rank_product[index]), 4),
        "wins_against": {other: round(share, 4) for other, share in wins if not math.isnan(share)},
    }


def style_table(result: Tally, answered: Round) -> list[list[str]]:
    totals, rates = answered.points.sum(axis=0), answered.win_rate
    rows = [
        [result.survey.styles[n], str(totals[n]), f"{rates[n]:.1%}", f"{answered.rank_product[n]:.2f}"]
        for n in np.argsort(-totals, kind="stable")
    ]
    return [["Style", "Points", "Win rate", "Rank product"], *rows]


def product_table(result: Tally, answered: Round) -> list[list[str]]:
    best = result.best(answered, ALL_STYLES, result.top_counts[-1])
    rows = [[str(cell) for cell in item] for item in best[:_MOST_LISTED]]
    more = [["…", f"{len(best) - len(rows)} more", "", ""]] * (len(best) > len(rows))
    return [["Place", "Design", "Style", "Points"], *rows, *more]


def findings(result: Tally) -> list[str]:
    """What the preview changed, and what was left out, as sentences."""
    subjects = {f"each customer's choices (mean of {result.compared} pairs of answers)": result.customer_change}
    subjects |= {f"the best products, {group}": shares for group, shares in result.product_change.items()}
    changes = [
        f"The preview replaced, of {subject}: {', '.join(f'{s:.1%} of the top {k}' for k, s in shares.items())}."
        for subject, shares in subjects.items()
        if shares
    ]
    return changes + result.survey.notes


def draw_tally(result: Tally) -> Picture:
    """The heatmaps over the tables of the round that counts: the one with a preview."""
    last = result.rounds[-1]
    styles = draw_table(style_table(result, last), f"Styles, {last.name}", findings(result))
    products = draw_table(product_table(result, last), f"Best products, {last.name}", text_columns=3)
    height = max(len(styles), len(products))
    tables = np.hstack(
        [np.pad(t, ((0, height - len(t)), (0, 0), (0, 0)), constant_values=1) for t in (styles, products)]
    )
    chart = draw_points(result, tables.shape[1])
    return np.vstack([chart, pad(tables, (height, chart.shape[1]))])


def save_tally(result: Tally, picture: Picture, stem: Path) -> list[Path]:
    paths = [stem.with_name(stem.name + suffix) for suffix in SUFFIXES]
    write_picture(paths[0], picture)
    styles, products = result.survey.styles, []
    rows: list[list[object]] = []
    for answered in result.rounds:
        products += [[answered.name, *item] for item in result.best(answered, ALL_STYLES, answered.points.size)]
        for index, style in enumerate(styles):
            *scores, wins = _style_summary(answered, index, styles).values()
            rows.append([answered.name, style, *scores, *map(wins.get, styles)])
    write_table(paths[1], [["round", "place", "design", "style", "points"], *products])
    header = ["round", "style", "points", "win rate", "rank product", *(f"wins against {s}" for s in styles)]
    write_table(paths[2], [header, *rows])
    return paths
