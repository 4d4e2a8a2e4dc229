"""What the training asks of a GPU at 1024 px in fp16: peak memory, and operations in an iteration. Needs no GPU.

The real trainer runs on tensors that have shapes but no data. The count of live tensors leaves out what a GPU adds:
its context, the kernels' workspaces and the allocator's fragmentation.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import torch

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from harness.stand_in import dry_run, random_pair
from sheen.lora_train.config import SCHEDULES, TrainConfig
from sheen.lora_train.generation import Sampling, generate
from sheen.lora_train.similarity import Probe
from sheen.lora_train.trainer import BANK_DRAWS, Trainer
from sheen.sdxl.blocks import EMBROIDERY_BLOCKS
from sheen.sdxl.workspace import Workspace
from sheen.support.progress import Progress


def stage(trainer, references, generated, tally):
    """Returns the operations of an iteration that has met its pairs, and in stage 2 its draws, before."""
    with trainer.workspace(references[0]) as workspace:
        for step in (*range(max(1, len(generated))), 0):
            tally.operations.clear()
            trainer.iterate(workspace, step, references, generated)
    return tally.operations.total() - tally.operations["_local_scalar_dense"] + 1  # here a read goes number by number


def ranking(backend, side):
    with Workspace(backend, side * side) as workspace:
        probe = Probe(workspace, backend.encode_prompt(""), EMBROIDERY_BLOCKS, id)
        probe.predict(torch.empty(4, 4, side, side), 500, compare=True)


def measure(card_bytes, config):
    """By part of the job: the peak in bytes, and the operations if it has iterations."""
    side, found = config.resolution // 8, {}
    with dry_run(card_bytes) as (backend, tally):
        trainer = Trainer(backend, config, EMBROIDERY_BLOCKS)
        reference, *generated = (random_pair(backend, side, subject) for subject in "abcd")

        def generation():
            generate(backend, trainer.adapter.stacks, "a", Sampling(config.resolution, 1), 0, Progress())

        def second():
            _rest_of_the_bank = torch.empty(BANK_DRAWS - len(generated), 4, 4, side, side)
            return stage(trainer, [reference], generated, tally)

        first = partial(stage, trainer, [reference], [], tally)
        parts = {"stage 1": first, "generation": generation, "ranking": partial(ranking, backend, side)}
        for name, part in (parts | {"stage 2": second}).items():
            tally.peak = 0
            operations = part()
            found[name] = tally.peak, operations
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cards", type=float, nargs="+", default=[8, 12, 16, 24], help="Their memory in GB")
    parser.add_argument("--resolution", type=int, default=1024)
    parser.add_argument("--schedule", choices=SCHEDULES, default=TrainConfig.schedule)
    options = parser.parse_args()
    for card in options.cards:
        found = measure(card * 1e9, TrainConfig(resolution=options.resolution, schedule=options.schedule))
        parts = [
            f"{part} {peak / 1e9:.2f} GB" + (f" in {operations:,} operations" if operations else "")
            for part, (peak, operations) in found.items()
        ]
        print(f"{card:g} GB card:", ", ".join(parts), flush=True)


if __name__ == "__main__":
    main()
