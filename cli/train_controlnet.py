"""`sheen train-controlnet`."""

import argparse
from pathlib import Path

from ..backends.diffusers import default_device, load_pipeline
from ..painterly.controlnet.config import HELP, ControlNetConfig
from ..painterly.controlnet.examples import Examples, open_dataset
from ..painterly.controlnet.output import Output
from ..painterly.controlnet.trainer import Trainer, make_accelerator
from ..support.errors import SheenError
from ..support.progress import Progress
from .options import add_config, read_config, terminal_progress
from .train import CHECKPOINT_HELP


def register(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Run it again to resume. For several GPUs: accelerate launch --multi_gpu -m sheen train-controlnet"
    parser.add_argument("dataset", type=Path, help="An image folder, as sheen dataset writes it.")
    parser.add_argument("-o", "--output", type=Path, required=True, help="The folder for this run.")
    parser.add_argument("--checkpoint", required=True, help=CHECKPOINT_HELP)
    parser.add_argument("--held-out", type=Path, help="An image folder to validate on. Default: the dataset's test/")
    add_config(parser, ControlNetConfig, HELP)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    config = read_config(ControlNetConfig, options)
    training, held_out = open_dataset(options.dataset, options.held_out, config)
    output = _open_output(options, config, training)
    for examples in filter(None, (training, held_out)):
        examples.at(0)  # pictures of the wrong kind show before the checkpoint is loaded
    accelerator = make_accelerator(config, default_device())
    accelerator.print(
        f"{len(training.folder):,} training pictures and {len(held_out.folder) if held_out else 0:,} held out. "
        f"{'Resuming' if output.resumed_step else 'Starting'} at step {output.resumed_step:,} of "
        f"{config.total_steps(len(training.folder)):,}, on {accelerator.num_processes} × {accelerator.device.type}."
    )
    precision = accelerator.mixed_precision.replace("no", "fp32")
    trainer = Trainer(accelerator, load_pipeline(options.checkpoint, accelerator.device, precision), config, output)
    trainer.run(training, held_out, terminal_progress() if accelerator.is_main_process else Progress())
    accelerator.print(f"Saved {output.weights}. For ComfyUI, copy it to models/controlnet under any name.")
    accelerator.end_training()


def _open_output(options: argparse.Namespace, config: ControlNetConfig, training: Examples) -> Output:
    dataset = f"{len(training.folder):,} pictures with checksum {training.folder.checksum:08x}"
    recipe = {**config.recipe(), "--checkpoint": Path(options.checkpoint).name, "dataset": dataset}
    output, steps = Output(options.output, recipe), config.total_steps(len(training.folder))
    if output.resumed_step > steps:
        raise SheenError(f"{options.output} is at step {output.resumed_step:,}, past {steps:,}. Raise --steps.")
    return output
