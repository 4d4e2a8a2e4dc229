"""`sheen embroider`."""

import argparse
from itertools import chain
from pathlib import Path

from ..imaging.files import picture_format, read_picture, read_region, write_picture
from ..imaging.types import Picture
from ..lora_train.presets import DEFAULT_PRESET
from ..preview.material import material_of
from ..preview.render import HELP, PreviewConfig, Zone, sew_preview
from ..preview.surface import Material
from ..support.errors import SheenError
from .diffusion import add_diffusion_options, embroider_with_checkpoint, is_lora
from .options import add_config, check_output, read_config


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", type=Path, help="A photo of embroidery or, with --checkpoint, a LoRA file.")
    parser.add_argument("design", type=Path, help="The logo or artwork.")
    parser.add_argument("-o", "--output", type=Path, required=True, help="The picture to write or replace.")
    parser.add_argument("--seed", type=int, default=0, help="Default: %(default)s")
    group = parser.add_argument_group("without a checkpoint: the instant preview")
    add_config(group, PreviewConfig, HELP)
    group.add_argument("--cut-out", action="store_true", help="Make everything around the embroidery transparent.")
    group.add_argument(
        "--region",
        nargs=2,
        type=Path,
        action="append",
        default=[],
        metavar=("PHOTO", "MASK"),
        help="Take the stitches of another photo where the mask is white. May be repeated.",
    )
    add_diffusion_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    picture_format(options.output)
    check_output(options.output, options.reference, options.design, *chain(*options.region))
    if options.checkpoint and (options.region or options.cut_out):
        raise SheenError("--region and --cut-out belong to the instant preview. Leave them out, or --checkpoint.")
    write_picture(options.output, embroider_with_checkpoint(options) if options.checkpoint else _preview(options))
    print(f"Saved {options.output}")


def _preview(options: argparse.Namespace) -> Picture:
    if is_lora(options.reference):
        raise SheenError("A LoRA needs --checkpoint, such as stabilityai/stable-diffusion-xl-base-1.0.")
    if options.preset != DEFAULT_PRESET:
        raise SheenError("--preset needs --checkpoint. The instant preview has --fill sequins and --fill beads.")
    if options.cut_out and picture_format(options.output) not in ("PNG", "WEBP", "TIFF"):
        raise SheenError("--cut-out needs a format with transparency. End the name in .png, .webp or .tif.")
    config, design = read_config(PreviewConfig, options), read_picture(options.design)
    zones = [Zone(_material(photo, config), read_region(mask)) for photo, mask in options.region]
    embroidery, drawn = sew_preview(_material(options.reference, config), *design, config, zones)
    print(embroidery.words())
    return drawn.cut_out if options.cut_out else drawn.picture


def _material(path: Path, config: PreviewConfig) -> Material:
    return material_of(*read_picture(path), config.seed, config.fill)
