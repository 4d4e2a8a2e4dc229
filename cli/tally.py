"""sheen tally"""

import argparse
import json
from pathlib import Path

from ..metrics.survey.answers import parse_survey, read_survey
from ..metrics.survey.report import SUFFIXES, draw_tally, findings, product_table, save_tally, style_table, summary
from ..metrics.survey.sample import SAMPLE_SURVEY
from ..metrics.survey.tally import Tally, TallyConfig, tally
from ..support.jobs import new_job
from .options import add_config, read_config

_HELP = {
    "top": "How many products you might make.",
    "groups": "Sets of styles to choose within, as 'simple: A, B; complex: C, D'.",
}


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("survey", type=Path, help="A CSV file headed customer, design, preview, first, second, third.")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="Also save the heatmap and two CSV files here."
    )
    parser.add_argument("--json", action="store_true", help="Print every figure as JSON.")
    add_config(parser, TallyConfig, _HELP)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    result = tally(read_survey(options.survey), read_config(TallyConfig, options))
    if options.output:
        _save(result, options.output, options.survey.stem)
    print(json.dumps(summary(result), indent=1) if options.json else _text(result))


def demo(folder: Path) -> list[Path]:
    return _save(tally(parse_survey(SAMPLE_SURVEY)), folder, "made_up_survey")


def _save(result: Tally, folder: Path, name: str) -> list[Path]:
    with new_job(folder, f"{name}_tally", SUFFIXES, plain_first=True) as job:
        save_tally(result, draw_tally(result), job.stem)
    return job.paths


def _text(result: Tally) -> str:
    parts = []
    for answered in result.rounds:
        parts.append(f"{answered.name.capitalize()} ({answered.answers} answers)")
        parts += [_aligned(table(result, answered)) for table in (style_table, product_table)]
    return "\n\n".join([*parts, "\n".join(findings(result))]).rstrip()


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
