"""The inputs and outputs that the training nodes share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import folder_paths
import torch
from comfy_api.latest import io

from ..backends.comfy.sdxl import ComfyBackend
from ..lora_train import reports
from ..lora_train.complementary import Candidate
from ..lora_train.config import CHOICES, HELP, LIMITS, TrainConfig
from ..lora_train.pairs import Pair, make_pair
from ..lora_train.store import DEFAULT_NAME, Store, TrainedLora
from ..lora_train.training import Training
from ..support.progress import Curve
from .convert import paired, to_pictures, to_report, to_tensor
from .outputs import report_files
from .progress import node_progress
from .widgets import Widgets

CATEGORY = "Sheen/Train"
_STEPS = {"resolution": 8, "learning_rate": 1e-6, "generated_weight": 0.01, "contrastive_weight": 1e-5}
_widgets = Widgets(TrainConfig, HELP, {**LIMITS, **CHOICES})


def setting(name: str, *, rare: bool = False, called: str | None = None) -> io.Input:
    step: dict[str, Any] = {"step": _STEPS[name]} if name in _STEPS else {}
    return _widgets(name, rare=rare, required=not rare, called=called, **step)


def checkpoint_inputs() -> list[io.Input]:
    return [
        io.Model.Input("model", tooltip="An SDXL model. LoRAs already applied to it count as part of it."),
        io.Clip.Input("clip", tooltip="Its text encoders."),
        io.Vae.Input("vae", tooltip="Its VAE."),
    ]


def reference_inputs() -> list[io.Input]:
    return [
        *checkpoint_inputs(),
        io.Image.Input("reference", tooltip="The embroidery, from Prepare Reference. A batch trains on all of them."),
        io.Image.Input(
            "design",
            optional=True,
            tooltip="The flat artwork that the reference depicts, not the logo to embroider. Made if absent."
            " For the artwork task, the photo.",
        ),
    ]


def name_input() -> io.Input:
    tooltip = "The files' name in output/loras/sheen. A new name does not retrain."
    return io.String.Input("name", default=DEFAULT_NAME, optional=True, tooltip=tooltip)


def lora_outputs() -> list[io.Output]:
    return [
        io.LoraModel.Output("lora", tooltip="The style blocks alone. Right in any loader."),
        io.LoraModel.Output("whole_lora", tooltip="All 11 blocks, the reference's content included."),
        io.Image.Output("loss_plot", tooltip="Each loss over the iterations."),
        io.Image.Output("pairs", tooltip="The pairs that were trained on, and the generated ones that were dropped."),
        io.String.Output(
            "report", tooltip="JSON: the files, the style blocks, the trigger words and the pairs' scores."
        ),
        io.LossMap.Output("losses", tooltip="The style loss of each iteration."),
    ]


def to_pairs(
    styled: torch.Tensor, plain: torch.Tensor | None, descriptions: Sequence[str], config: TrainConfig
) -> list[Pair]:
    halves = paired(to_pictures(styled), [None] if plain is None else to_pictures(plain), "the pictures", "the designs")
    return [
        make_pair(*two, text, config) for two, text in paired(halves, descriptions, "the pairs", "the descriptions")
    ]


def host_store(name: str = DEFAULT_NAME) -> Store:
    output = Path(folder_paths.get_output_directory())
    return Store(output / "loras" / "sheen", output / "sheen" / "training", name.strip())


@dataclass(frozen=True)
class Job:
    """A training's inputs. Its state is on disk, so passing this between nodes holds no memory."""

    checkpoint: tuple[Any, Any, Any]
    references: Sequence[Pair]
    config: TrainConfig
    store: Store

    @classmethod
    def of(
        cls,
        model: Any,
        clip: Any,
        vae: Any,
        reference: torch.Tensor,
        design: torch.Tensor | None = None,
        name: str = DEFAULT_NAME,
        **settings: Any,
    ) -> "Job":
        config, store = TrainConfig(**settings), host_store(name)
        return cls((model, clip, vae), to_pairs(reference, design, [config.description], config), config, store)

    @contextmanager
    def open(self, node_id: str) -> Iterator[Training]:
        with torch.inference_mode(False):
            backend = ComfyBackend(*self.checkpoint, self.config.precision)
            yield Training(
                backend, self.references, self.config, self.store, node_progress(node_id, self.checkpoint[0])
            )


def lora_result(
    trained: TrainedLora, pairs: Sequence[Pair], candidates: Sequence[Candidate], *more: Any
) -> io.NodeOutput:
    """Values for `lora_outputs`, then `more`."""
    report = to_report(reports.training_report(trained, candidates))
    curves = [Curve(int(name[-1]), len(losses), losses).summary() for name, losses in trained.losses.items()]
    return io.NodeOutput(
        trained.style,
        trained.whole,
        to_tensor([reports.loss_plot(trained)]),
        to_tensor([reports.pairs_sheet(pairs, candidates)]),
        report,
        {"loss": reports.style_losses(trained)},
        *more,
        ui={"files": report_files([trained.style_path, trained.whole_path]), "text": [report], "curves": curves},
    )
