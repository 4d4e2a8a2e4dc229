"""`sheen train`."""

import argparse
from pathlib import Path
from typing import Any

import torch

from ..backends.diffusers import DiffusersBackend, default_device, load_pipeline
from ..imaging.design import DesignConfig, prepare_design
from ..imaging.files import read_picture, write_picture
from ..imaging.masks import composite
from ..imaging.reference import prepare_reference
from ..imaging.types import Picture
from ..lora_train import reports
from ..lora_train.config import HELP, TrainConfig
from ..lora_train.pairs import Pair, make_pair
from ..lora_train.store import DEFAULT_NAME, Store, TrainedLora
from ..lora_train.training import Training
from ..support.files import check_writable
from .options import OUTPUT_FOLDER, add_config, patient_progress, read_config

CHECKPOINT_HELP = "SDXL as a .safetensors file, a diffusers folder or a Hugging Face name."
LORA_FOLDER = OUTPUT_FOLDER / "loras"


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", type=Path, help="The photo.")
    parser.add_argument("--checkpoint", required=True, help=CHECKPOINT_HELP)
    add_training_options(parser, "-o")
    parser.set_defaults(run=run)


def add_training_options(parser: argparse.ArgumentParser, *folder_flags: str) -> None:
    group = parser.add_argument_group("training")
    group.add_argument(*folder_flags, "--lora-folder", type=Path, default=LORA_FOLDER, help="Default: %(default)s")
    group.add_argument("--name", default=DEFAULT_NAME, help="The LoRA files' name. Default: %(default)s")
    group.add_argument("--reference-design", type=Path, help="The flat artwork that the photo depicts, if you have it.")
    group.add_argument("--device", type=torch.device, help="Such as cuda:1. Default: the GPU if there is one")
    add_config(group, TrainConfig, HELP)


class TrainingJob:
    """Reads and checks its inputs at once, so that mistakes show before the checkpoint is loaded."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.config = read_config(TrainConfig, options)
        self._store = Store(options.lora_folder, options.lora_folder / "training", options.name)
        self._references = [_read_pair(options.reference, options.reference_design, self.config)]
        check_writable(options.lora_folder)

    def run(self, pipeline: Any, device: torch.device) -> TrainedLora:
        backend = DiffusersBackend(pipeline, device)
        with patient_progress() as progress:
            training = Training(backend, self._references, self.config, self._store, progress)
            trained = training.run()
        if not trained.reused:
            path = trained.style_path
            write_picture(path.with_suffix(".losses.png"), reports.loss_plot(trained))
            write_picture(
                path.with_suffix(".pairs.png"), reports.pairs_sheet(self._references, training.used_candidates())
            )
        print(f"{'Reusing' if trained.reused else 'Saved'} {trained.style_path} and {trained.whole_path.name}")
        return trained


def _read_pair(photo: Path, artwork: Path | None, config: TrainConfig) -> Pair:
    if config.recipe.on_white:
        styled, _ = prepare_reference(*read_picture(photo))
        plain = prepare_design(*read_picture(artwork), DesignConfig(config.resolution))[0] if artwork else None
    else:
        styled, plain = _read_opaque(photo), _read_opaque(artwork) if artwork else None
    return make_pair(styled, plain, config.description, config)


def _read_opaque(path: Path) -> Picture:
    picture, transparency = read_picture(path)
    return picture if transparency is None else composite(picture, 1 - transparency)


def run(options: argparse.Namespace) -> None:
    job, device = TrainingJob(options), options.device or default_device()
    job.run(load_pipeline(options.checkpoint, device, job.config.precision), device)
