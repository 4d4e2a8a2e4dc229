"""`sheen stitch`."""

import argparse
import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..embroidery.artwork import reader
from ..embroidery.machine.charts import BUILT_IN, DEFAULT_CHART, load_chart
from ..embroidery.machine.formats import shortcomings
from ..embroidery.machine.hoops import choose_hoop
from ..embroidery.machine.pattern import Pattern
from ..embroidery.machine.reading import MISREAD, READABLE, read_machine_file
from ..embroidery.stitches.config import HELP, TRAIT_HELP, StitchConfig
from ..embroidery.stitches.plan import Plan
from ..imaging.files import picture_bytes, read_picture, vector_side
from ..imaging.masks import composite
from ..imaging.types import Picture
from ..preview import drawing
from ..preview.drawing import DrawingConfig, Look, draw_pattern
from ..preview.job import embroider, natural_width
from ..preview.surface import Material
from ..shop import check, proof, quote
from ..shop.export import (
    CHECK,
    DRAWING,
    ENDINGS,
    KINDS,
    MOCKUP,
    PREVIEW,
    STYLE,
    USUAL_KINDS,
    machine_files,
    make_sheets,
    parse_kinds,
)
from ..support.errors import SheenError
from ..support.files import check_writable
from ..support.jobs import new_job, safe_name
from ..support.parallel import together
from ..support.settings import read_config
from .options import OUTPUT_FOLDER, add_config


@dataclass(frozen=True)
class _Result:
    pattern: Pattern
    report: dict[str, Any]
    look: Look
    pictures: dict[str, Picture]
    """By the endings of their names."""


def register(parser: argparse.ArgumentParser) -> None:
    designs = "Flat logos (PNG, JPEG, SVG, PDF, AI and others), or machine files such as DST or PES."
    parser.add_argument("designs", nargs="+", type=Path, metavar="design", help=designs)
    parser.add_argument("-o", "--output", type=Path, default=OUTPUT_FOLDER, metavar="DIR", help="Default: %(default)s")
    parser.add_argument("--name", help="The files' name. Default: the design's")
    parser.add_argument(
        "--formats", help=f"Any of {','.join(KINDS)}. Default: {USUAL_KINDS} for a logo, and none for a machine file"
    )
    parser.add_argument(
        "--json", action="store_true", help="Print every figure as JSON, in a list for several designs."
    )
    parser.add_argument("--page", type=int, default=0, help="Which page of a PDF, from 1, if it has several.")
    threads = parser.add_argument_group("threads")
    threads.add_argument("--chart", default=DEFAULT_CHART, help=f"{' or '.join(BUILT_IN)}, or a .gpl or .csv file.")
    threads.add_argument("--stock", default="", help="The codes of the spools that you own, such as 001,002,225.")
    threads.add_argument("--thread-colors", default="", help="For a machine file: #rrggbb in sewing order.")
    add_config(threads, reader.PaletteConfig, reader.HELP)
    style = parser.add_argument_group("style")
    like = "A photo of embroidery whose style is sewn. Without --width-mm, it also sets the size, to be as coarse."
    style.add_argument("--like", type=Path, metavar="PHOTO", help=like)
    add_config(style, StitchConfig, TRAIT_HELP)
    stitches = parser.add_argument_group("stitches")
    add_config(stitches, StitchConfig, HELP)
    add_config(stitches, check.CheckConfig, check.HELP)
    add_config(stitches, DrawingConfig, drawing.HELP)
    sheet = parser.add_argument_group("proof")
    sheet.add_argument("--preview", type=Path, help="A picture to show beside the stitches.")
    sheet.add_argument("--title", help="The name of the job. Default: the files' name")
    add_config(
        sheet, proof.ProofConfig, {key: text for key, text in proof.HELP.items() if key not in ("cloth", "title")}
    )
    add_config(sheet, quote.QuoteConfig, quote.HELP)
    parser.set_defaults(run=run, width_mm=None)


def run(options: argparse.Namespace) -> None:
    """With several designs, one that fails is reported and the rest go on."""
    if options.output.suffix[1:].lower() in (*KINDS, "pdf") and not options.output.is_dir():
        raise SheenError(f"-o takes a folder, not {options.output}. --name and --formats choose the files.")
    if options.name and len(options.designs) > 1:
        raise SheenError("--name is for one design. Several are named after their files.")
    shop, is_alone = _Shop(options), len(options.designs) == 1
    check_writable(options.output)
    reports = []
    for design in options.designs:
        try:
            reports.append({"design": str(design)} | shop.make(design))
        except Exception as error:  # of any kind, or it would take the rest of the order with it
            if is_alone:
                raise
            reports.append({"design": str(design), "error": str(error)})
            print(f"sheen: {design}: {error}", file=sys.stderr)
        if not options.json and "error" not in reports[-1]:
            print(_text(reports[-1]) if is_alone else f"{design}\n{_text(reports[-1])}\n", flush=True)
    if options.json:
        print(json.dumps(reports[0] if is_alone else reports, indent=1))
    if failed := sum("error" in report for report in reports):
        raise SheenError(f"{failed} of {len(reports)} designs failed. The others are saved.")


class _Shop:
    """The settings of a run, checked once before any design is read."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options, given = options, {name: value for name, value in vars(options).items() if value is not None}
        self._stitches, self._limits = read_config(StitchConfig, given), read_config(check.CheckConfig, given)
        self._palette, self._look = read_config(reader.PaletteConfig, given), read_config(DrawingConfig, given)
        self._sheet, self._prices = read_config(proof.ProofConfig, given), read_config(quote.QuoteConfig, given)
        self._kinds = parse_kinds(options.formats) if options.formats else None
        self._chart = load_chart(options.chart, options.stock)
        self._preview = _read_preview(options.preview) if options.preview else None
        self._material = _material(options.like, options.fill) if options.like else None

    def make(self, design: Path) -> dict[str, Any]:
        """Save one design's files, and report."""
        options, is_logo = self._options, design.suffix[1:].lower() not in (*READABLE, *MISREAD)
        name, made = options.name or design.stem, (self._digitise if is_logo else self._load)(design)
        pattern, kinds = made.pattern, self._kinds or (parse_kinds(USUAL_KINDS) if is_logo else [])
        drawn, checked = together(
            lambda: draw_pattern(pattern, self._look, made.look).picture,
            lambda: check.check_plan(pattern, self._limits) if isinstance(pattern, Plan) else None,
        )
        report = made.report | ({"check": checked.describe(), "warnings": checked.warnings()} if checked else {})
        pictures = {DRAWING: drawn} | made.pictures | ({CHECK: checked.overlay()} if report.get("warnings") else {})
        note = " ".join([*report.get("warnings", []), self._sheet.note])
        sheet = replace(self._sheet, title=options.title or name, note=note)
        shown = pictures.get(PREVIEW) if self._preview is None else self._preview, None
        with new_job(options.output, safe_name(name), ENDINGS, plain_first=True) as job:
            for files in together(
                lambda: machine_files(pattern, job.stem.name, kinds, sheet.title),
                lambda: {ending: picture_bytes(picture) for ending, picture in pictures.items()},
                lambda: make_sheets(pattern, job.stem.name, drawn, checked, shown, sheet, self._prices),
            ):
                job.write(files)
        report |= {"shortcomings": shortcomings(pattern, kinds), "files": list(map(str, job.paths))}
        return quote.summarise(pattern, self._prices) | report

    def _digitise(self, path: Path) -> _Result:
        options, config, material = self._options, self._stitches, self._material
        if options.thread_colors:
            raise SheenError(
                "--thread-colors is for machine files. For a logo, choose threads with --edits or --stock."
            )
        picture = read_picture(path, vector_side(config.width_mm), options.page)
        design = reader.read_artwork(*picture, None, self._chart, self._palette)
        if material and options.width_mm is None:
            config = replace(config, width_mm=natural_width(design, material.style, config.hoop))
        job = embroider(design, config, material)
        pictures = {PREVIEW: draw_pattern(job.plan, self._look, job.as_designed).picture} if job.plan.note else {}
        pictures |= {STYLE: job.card()} if material else {}
        return _Result(job.plan, job.describe() | {"colors": design.describe()["colors"]}, job.as_sewn, pictures)

    def _load(self, path: Path) -> _Result:
        options = self._options
        if options.width_mm is not None:
            raise SheenError(
                "A machine file cannot be resized, as that would change its density. Leave out --width-mm."
            )
        if options.like:
            raise SheenError("A machine file has its stitches already. --like needs a flat logo.")
        pattern = read_machine_file(path, options.thread_colors)
        pattern = replace(pattern, hoop=choose_hoop(options.hoop, *pattern.size))
        return _Result(pattern, {"note": pattern.note} if pattern.note else {}, Look(), {})


def demo(folder: Path) -> list[Path]:
    """The sample logo from threads to mock-up, proof and machine files."""
    from ..imaging.samples import sample_design, sample_garment, sample_reference
    from ..preview.material import material_of
    from ..shop.mockup import mock_up

    job = embroider(reader.read_artwork(sample_design()), StitchConfig(), material_of(sample_reference()))
    drawn = draw_pattern(job.plan, look=job.as_sewn)
    pictures = {DRAWING: drawn.picture, MOCKUP: mock_up(drawn.picture, sample_garment(), drawn.cover).picture}
    sheet = proof.ProofConfig("Sailing boat", placement="shirt, left chest")
    with new_job(folder, "boat", ENDINGS, plain_first=True) as saved:
        name, shown = saved.stem.name, (None, pictures[MOCKUP])
        saved.write(machine_files(job.plan, name, parse_kinds(USUAL_KINDS)))
        saved.write({ending: picture_bytes(picture) for ending, picture in pictures.items()})
        checked = check.check_sewability(job.artwork)
        saved.write(make_sheets(job.plan, name, drawn.picture, checked, shown, sheet, quote.QuoteConfig()))
    return saved.paths


def _material(photo: Path, fill: str) -> Material:
    from ..preview.material import material_of  # with PyTorch, which takes a second to import

    return material_of(*read_picture(photo), fill=fill)


def _read_preview(path: Path) -> Picture:
    picture, transparency = read_picture(path)
    return picture if transparency is None else composite(picture, 1 - transparency)


def _text(report: dict[str, Any]) -> str:
    lines = ["{size}: {stitches:,} stitches, {trims} trims, about {minutes:.0f} min".format(**report)]
    lines += filter(None, [report.get("style", {}).get("words"), report.get("note")])
    for number, thread in enumerate(report["threads"], 1):
        matches = [
            match
            for match in report.get("colors", [])
            if (match["hex"], match["code"]) == (thread["hex"], thread["code"])
        ]
        stands_for = [f"for {match['design_color']} (ΔE {match['delta_e']:g})" for match in matches]
        words = [*map(thread.get, ("hex", "brand", "code", "name")), *stands_for]
        lines.append(f"{number:3}. " + " ".join(filter(None, words)))
    verdict = [report["check"]["verdict"], *report["check"]["notes"]] if "check" in report else []
    return "\n".join(
        [*lines, *verdict, *report["shortcomings"], *(f"Saved {path}" for path in report["files"]), quote.DRAFT]
    )
