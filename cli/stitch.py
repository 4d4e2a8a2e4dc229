"""`sheen stitch`."""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..embroidery.artwork import reader
from ..embroidery.machine.charts import BUILT_IN, DEFAULT_CHART, load_chart
from ..embroidery.machine.formats import READABLE, read_machine_file, safe_name
from ..embroidery.machine.hoops import choose_hoop
from ..embroidery.machine.pattern import Pattern
from ..embroidery.stitches.config import HELP, StitchConfig
from ..embroidery.stitches.planner import plan_stitches
from ..imaging.files import read_picture, write_picture
from ..imaging.masks import composite
from ..imaging.types import Picture
from ..preview import stitch_drawing
from ..shop import check, proof, quote
from ..shop.export import ALL_KINDS, KINDS, endings, export, parse_kinds, write_bytes
from ..support.errors import SheenError
from ..support.files import check_writable, unused_stem
from .options import OUTPUT_FOLDER, Commands, add_config, read_config

_DRAWING, _CHECK, _MOCKUP = "_stitches.png", "_check.png", "_mockup.png"
_ENDINGS = [*endings(), _DRAWING, _CHECK, _MOCKUP, proof.ENDING]


def register(commands: Commands) -> None:
    parser = commands.add_parser("stitch", help="Turn a design into machine files and a proof, or draw a machine file.")
    parser.add_argument("design", type=Path, help="A flat logo, or a machine file such as DST or PES.")
    parser.add_argument("-o", "--output", type=Path, default=OUTPUT_FOLDER, metavar="DIR", help="Default: %(default)s")
    parser.add_argument("--name", help="The files' name. Default: the design's")
    parser.add_argument("--formats", help=f"Default: {ALL_KINDS} for a logo, and none for a machine file")
    parser.add_argument("--json", action="store_true", help="Print every figure as JSON.")
    threads = parser.add_argument_group("threads")
    threads.add_argument("--chart", default=DEFAULT_CHART, help=f"{' or '.join(BUILT_IN)}, or a .gpl or .csv file.")
    threads.add_argument("--stock", default="", help="The codes of the spools that you own, such as 001,002,225.")
    threads.add_argument("--thread-colors", default="", help="For a machine file: #rrggbb in sewing order.")
    add_config(threads, reader.PaletteConfig, reader.HELP)
    stitches = parser.add_argument_group("stitches")
    add_config(stitches, StitchConfig, HELP)
    add_config(stitches, check.CheckConfig, check.HELP)
    add_config(stitches, stitch_drawing.DrawingConfig, stitch_drawing.HELP)
    sheet = parser.add_argument_group("proof")
    sheet.add_argument("--preview", type=Path, help="A picture to show beside the stitches.")
    sheet.add_argument("--title", help="The name of the job. Default: the files' name")
    add_config(
        sheet, proof.ProofConfig, {key: text for key, text in proof.HELP.items() if key not in ("cloth", "title")}
    )
    add_config(sheet, quote.QuoteConfig, quote.HELP)
    parser.set_defaults(run=run, width_mm=None)


def run(options: argparse.Namespace) -> None:
    name, is_logo = options.name or options.design.stem, options.design.suffix[1:].lower() not in READABLE
    kinds = parse_kinds(options.formats) if options.formats else list(KINDS) * is_logo
    sheet = replace(read_config(proof.ProofConfig, options), title=options.title or name)
    look, prices = read_config(stitch_drawing.DrawingConfig, options), read_config(quote.QuoteConfig, options)
    preview = _read_preview(options.preview) if options.preview else None
    if options.output.suffix[1:].lower() in (*KINDS, "pdf") and not options.output.is_dir():
        raise SheenError(f"-o takes a folder, not {options.output}. --name and --formats choose the files.")
    check_writable(options.output)
    pattern, report, pictures = _digitise(options) if is_logo else _load(options)
    pictures[_DRAWING] = stitch_drawing.draw_pattern(pattern, look)[0]
    sheet = replace(sheet, note=" ".join([sheet.note, *report.get("warnings", [])]))
    pdf = proof.make_proof(pattern, preview, None, sheet, prices, pictures[_DRAWING])
    stem = unused_stem(options.output, safe_name(name), _ENDINGS, plain_first=True)
    paths = export(pattern, stem, kinds, sheet.title) + _save(stem, pictures, pdf)
    report |= quote.summarise(pattern, prices) | {"files": list(map(str, paths))}
    print(json.dumps(report, indent=1) if options.json else _text(report))


def demo(folder: Path) -> list[Path]:
    """The sample logo from threads to mock-up, proof and machine files."""
    from ..imaging.samples import sample_design, sample_garment
    from ..preview.render import instant_preview
    from ..shop.mockup import mock_up
    from .demo import sample_material

    design = reader.read_artwork(sample_design())
    snapped, foreground = design.snapped()
    preview, foreground = instant_preview(sample_material()[1], snapped, 1 - foreground)
    pattern = plan_stitches(design)
    pictures = {_DRAWING: stitch_drawing.draw_pattern(pattern)[0]}
    pictures[_MOCKUP] = mock_up(preview, sample_garment(), foreground).picture
    sheet = proof.ProofConfig("Sailing boat", placement="shirt, left chest")
    pdf = proof.make_proof(pattern, preview, pictures[_MOCKUP], sheet, drawing=pictures[_DRAWING])
    return export(pattern, folder / "boat") + _save(folder / "boat", pictures, pdf)


def _digitise(options: argparse.Namespace) -> tuple[Pattern, dict[str, Any], dict[str, Picture]]:
    if options.thread_colors:
        raise SheenError("--thread-colors is for machine files. For a logo, choose threads with --stock or --chart.")
    options.width_mm = StitchConfig.width_mm if options.width_mm is None else options.width_mm
    config, limits = read_config(StitchConfig, options), read_config(check.CheckConfig, options)
    chart, palette = load_chart(options.chart, options.stock), read_config(reader.PaletteConfig, options)
    design = reader.read_artwork(*read_picture(options.design), None, chart, palette)
    pattern, result = plan_stitches(design, config), check.check_sewability(design, limits)
    report = {"check": result.describe(), "warnings": result.warnings(), "colors": design.describe()["colors"]}
    return pattern, report, {} if result.passes else {_CHECK: result.overlay()}


def _load(options: argparse.Namespace) -> tuple[Pattern, dict[str, Any], dict[str, Picture]]:
    if options.width_mm is not None:
        raise SheenError("A machine file cannot be resized, as that would change its density. Leave out --width-mm.")
    pattern = read_machine_file(options.design, options.thread_colors)
    return replace(pattern, hoop=choose_hoop(options.hoop, *pattern.size)), {}, {}


def _read_preview(path: Path) -> Picture:
    picture, transparency = read_picture(path)
    return picture if transparency is None else composite(picture, 1 - transparency)


def _save(stem: Path, pictures: dict[str, Picture], pdf: bytes) -> list[Path]:
    paths = [Path(f"{stem}{ending}") for ending in pictures]
    for path, picture in zip(paths, pictures.values(), strict=True):
        write_picture(path, picture)
    return [*paths, write_bytes(Path(f"{stem}{proof.ENDING}"), pdf)]


def _text(report: dict[str, Any]) -> str:
    lines = ["{size}: {stitches:,} stitches, {trims} trims, about {minutes:.0f} min".format(**report)]
    for number, thread in enumerate(report["threads"], 1):
        matches = [
            match
            for match in report.get("colors", [])
            if (match["hex"], match["code"]) == (thread["hex"], thread["code"])
        ]
        stands_for = [f"for {match['design_color']} (ΔE {match['delta_e']:g})" for match in matches]
        words = [*map(thread.get, ("hex", "brand", "code", "name")), *stands_for]
        lines.append(f"{number:3}. " + " ".join(filter(None, words)))
    verdict = [report["check"]["verdict"]] if "check" in report else []
    return "\n".join([*lines, *verdict, *(f"Saved {path}" for path in report["files"]), quote.DRAFT])
