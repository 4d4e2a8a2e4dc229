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
from ..embroidery.stitches.config import HELP, TRAIT_HELP, StitchConfig
from ..imaging.files import read_picture, write_picture
from ..imaging.masks import composite
from ..imaging.types import Picture
from ..preview import drawing
from ..preview.drawing import DrawingConfig, draw_pattern
from ..preview.job import embroider, natural_width
from ..preview.surface import Material
from ..shop import check, proof, quote
from ..shop.export import ALL_KINDS, KINDS, endings, export, parse_kinds, write_bytes
from ..support.errors import SheenError
from ..support.files import check_writable, unused_stem
from .options import OUTPUT_FOLDER, Commands, add_config, read_config

_DRAWING, _CHECK, _MOCKUP = "_stitches.png", "_check.png", "_mockup.png"
_STYLE, _PREVIEW = "_style.png", "_preview.png"
_ENDINGS = [*endings(), _DRAWING, _CHECK, _MOCKUP, _STYLE, _PREVIEW, proof.ENDING]

_Result = tuple[Pattern, dict[str, Any], dict[str, Picture]]
"""The stitches, their report, and pictures by the endings of their names."""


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
    name, is_logo = options.name or options.design.stem, options.design.suffix[1:].lower() not in READABLE
    kinds = parse_kinds(options.formats) if options.formats else list(KINDS) * is_logo
    sheet = replace(read_config(proof.ProofConfig, options), title=options.title or name)
    look, prices = read_config(DrawingConfig, options), read_config(quote.QuoteConfig, options)
    preview = _read_preview(options.preview) if options.preview else None
    if options.output.suffix[1:].lower() in (*KINDS, "pdf") and not options.output.is_dir():
        raise SheenError(f"-o takes a folder, not {options.output}. --name and --formats choose the files.")
    check_writable(options.output)
    pattern, report, pictures = (_digitise if is_logo else _load)(options, look)
    preview = pictures.get(_PREVIEW) if preview is None else preview
    sheet = replace(sheet, note=" ".join([sheet.note, *report.get("warnings", [])]))
    pdf = proof.make_proof(pattern, preview, None, sheet, prices, pictures[_DRAWING])
    stem = unused_stem(options.output, safe_name(name), _ENDINGS, plain_first=True)
    paths = export(pattern, stem, kinds, sheet.title) + _save(stem, pictures, pdf)
    report |= quote.summarise(pattern, prices) | {"files": list(map(str, paths))}
    print(json.dumps(report, indent=1) if options.json else _text(report))


def demo(folder: Path) -> list[Path]:
    """The sample logo from threads to mock-up, proof and machine files."""
    from ..imaging.samples import sample_design, sample_garment, sample_reference
    from ..preview.material import material_of
    from ..shop.mockup import mock_up

    job = embroider(reader.read_artwork(sample_design()), StitchConfig(), material_of(sample_reference()))
    drawn = draw_pattern(job.plan, look=job.as_sewn)
    pictures = {_DRAWING: drawn.picture, _MOCKUP: mock_up(drawn.picture, sample_garment(), drawn.cover).picture}
    sheet = proof.ProofConfig("Sailing boat", placement="shirt, left chest")
    pdf = proof.make_proof(job.plan, None, pictures[_MOCKUP], sheet, drawing=drawn.picture)
    return export(job.plan, folder / "boat") + _save(folder / "boat", pictures, pdf)


def _digitise(options: argparse.Namespace, look: DrawingConfig) -> _Result:
    if options.thread_colors:
        raise SheenError("--thread-colors is for machine files. For a logo, choose threads with --stock or --chart.")
    is_sized = options.width_mm is not None
    options.width_mm = options.width_mm if is_sized else StitchConfig.width_mm
    config, limits = read_config(StitchConfig, options), read_config(check.CheckConfig, options)
    chart, palette = load_chart(options.chart, options.stock), read_config(reader.PaletteConfig, options)
    design = reader.read_artwork(*read_picture(options.design), None, chart, palette)
    material = _material(options.like, config.fill) if options.like else None
    if material and not is_sized:
        config = replace(config, width_mm=natural_width(design, material.style, config.hoop))
    job = embroider(design, config, material)
    result = check.check_sewability(design, replace(limits, width_mm=config.width_mm))
    report = {"check": result.describe(), "warnings": result.warnings(), "colors": design.describe()["colors"]}
    pictures = {_DRAWING: draw_pattern(job.plan, look, job.as_sewn).picture}
    pictures |= {_PREVIEW: draw_pattern(job.plan, look, job.as_designed).picture} if job.plan.note else {}
    pictures |= {_STYLE: job.card()} if material else {}
    return job.plan, job.describe() | report, pictures | ({} if result.passes else {_CHECK: result.overlay()})


def _material(photo: Path, fill: str) -> Material:
    from ..preview.material import material_of  # with PyTorch, which takes a second to import

    return material_of(*read_picture(photo), fill=fill)


def _load(options: argparse.Namespace, look: DrawingConfig) -> _Result:
    if options.width_mm is not None:
        raise SheenError("A machine file cannot be resized, as that would change its density. Leave out --width-mm.")
    if options.like:
        raise SheenError("A machine file has its stitches already. --like needs a flat logo.")
    pattern = read_machine_file(options.design, options.thread_colors)
    pattern = replace(pattern, hoop=choose_hoop(options.hoop, *pattern.size))
    return pattern, {}, {_DRAWING: draw_pattern(pattern, look).picture}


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
    verdict = [report["check"]["verdict"]] if "check" in report else []
    return "\n".join([*lines, *verdict, *(f"Saved {path}" for path in report["files"]), quote.DRAFT])
