"""The part of `sheen embroider` that needs a checkpoint."""

import argparse
from dataclasses import replace
from pathlib import Path

from ..backends.diffusers import ControlNets, default_device, embroider, load_controlnets, load_pipeline
from ..imaging.design import DesignConfig, prepare_design
from ..imaging.files import read_picture
from ..imaging.types import Picture
from ..lora_train.files import read_lora
from ..lora_train.presets import DEFAULT_PRESET, PRESETS
from ..lora_train.selection import LoadConfig, select
from ..sdxl.blocks import is_auto, parse_blocks
from ..support.errors import SheenError
from .train import CHECKPOINT_HELP, TrainingJob, add_training_options


def add_diffusion_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("with a checkpoint")
    group.add_argument("--checkpoint", help=CHECKPOINT_HELP)
    group.add_argument("--preset", choices=PRESETS, default=DEFAULT_PRESET, help="Default: %(default)s")
    group.add_argument("--steps", type=int, help="Sampling steps. Default: the preset's")
    group.add_argument("--lora-blocks", default=LoadConfig.blocks, help="The blocks to apply. Default: %(default)s")
    group.add_argument("--strength", type=float, default=LoadConfig.strength, help="The LoRA's. Default: %(default)s")
    group.add_argument("--canny-controlnet", default=ControlNets.canny, help="Default: %(default)s")
    group.add_argument("--tile-controlnet", default=ControlNets.tile, help="Default: %(default)s")
    add_training_options(parser)


def is_lora(reference: Path) -> bool:
    return reference.suffix.lower() == ".safetensors"


def embroider_with_checkpoint(options: argparse.Namespace) -> Picture:
    """Train on the reference, unless it is a LoRA or was trained before, and put the design through the style."""
    preset = PRESETS[options.preset]
    if options.steps is not None:
        if options.steps < 2:
            raise SheenError(f"--steps must be at least 2, not {options.steps}.")
        preset = replace(preset, steps=options.steps)
    choice = LoadConfig(options.lora_blocks, options.strength)
    if not is_auto(choice.blocks):
        parse_blocks(choice.blocks)
    design, _ = prepare_design(*read_picture(options.design), DesignConfig(options.resolution))
    style = select(*read_lora(options.reference), choice) if is_lora(options.reference) else TrainingJob(options)
    device = options.device or default_device()
    pipeline = load_pipeline(options.checkpoint, device, options.precision)
    sources = ControlNets(options.canny_controlnet, options.tile_controlnet)
    controlnets = load_controlnets(sources, preset, pipeline.unet.dtype)
    if isinstance(style, TrainingJob):
        style = select(*read_lora(style.run(pipeline, device).whole_path), choice)
    return embroider(pipeline, controlnets, style.baked(), design, preset, options.seed, device)
