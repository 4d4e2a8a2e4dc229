"""The training loop, on one process or many."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from copy import deepcopy
from typing import Any

import torch

from ...imaging.files import write_picture
from ...sdxl.backend import choose_dtype
from ...sdxl.cost import cpu_notice, seconds_per_pass
from ...support.errors import SheenError
from ...support.libraries import require
from ...support.progress import Progress
from .config import ControlNetConfig
from .examples import Example, Examples
from .model import PACKAGES, FrozenSDXL, new_controlnet
from .output import Output
from .validation import held_out_losses, in_parts, validation_sheet

_MAX_GRADIENT_NORM = 1.0
_PASSES_PER_PICTURE = 3.6  # the UNet and back through its decoder, the ControlNet both ways, and the VAE


def make_accelerator(config: ControlNetConfig, device: torch.device) -> Any:
    """Joins the other processes if `accelerate launch` started this one."""
    dtype = choose_dtype(config.precision, device, torch.float16)
    mixed = {torch.float16: "fp16", torch.bfloat16: "bf16"}.get(dtype, "no")
    accelerate = require("accelerate", PACKAGES)
    sharing = accelerate.DistributedDataParallelKwargs(gradient_as_bucket_view=True)  # saves a copy of the gradients
    accelerator = accelerate.Accelerator(cpu=device.type == "cpu", mixed_precision=mixed, kwargs_handlers=[sharing])
    accelerator.gradient_accumulation_steps = 1  # whatever the launcher's config says: `micro_batch` sets that
    if accelerator.distributed_type in ("DEEPSPEED", "FSDP", "MEGATRON_LM"):
        raise SheenError(f"{accelerator.distributed_type.value} is not supported. Launch with --multi_gpu alone.")
    if accelerator.num_processes > config.batch_size:
        raise SheenError(
            f"--batch-size is {config.batch_size} for all {accelerator.num_processes} processes together, "
            "and each needs a picture. Raise it."
        )
    return accelerator


class Trainer:
    def __init__(self, accelerator: Any, pipeline: Any, config: ControlNetConfig, output: Output) -> None:
        self._accelerator, self._config, self._output = accelerator, config, output
        self._sdxl = FrozenSDXL(pipeline, accelerator.device)
        self.controlnet = new_controlnet(self._sdxl.unet, config.seed).to(accelerator.device)
        if config.gradient_checkpointing:
            self.controlnet.enable_gradient_checkpointing()
            self._sdxl.unet.enable_gradient_checkpointing()
        optimizer = torch.optim.Adam(self.controlnet.parameters(), config.learning_rate, fused=True)
        self._parts = {"controlnet": self.controlnet, "optimizer": optimizer, "scaler": accelerator.scaler}
        if output.resumed_step:
            self._restore()
        self._shared, self._optimizer = accelerator.prepare(self.controlnet, optimizer)

    def run(self, training: Examples, held_out: Examples | None, progress: Progress) -> None:
        config, last = self._config, self._config.total_steps(len(training.folder))
        steps = range(self._output.resumed_step + 1, last + 1)
        if self._accelerator.is_main_process:
            self._output.begin(self.controlnet.num_parameters())
        progress.expect("steps", len(steps))
        if self._accelerator.device.type == "cpu":
            each = seconds_per_pass(self._sdxl.unet.num_parameters(), self._sdxl.unet.dtype, config.resolution)
            progress.announce(cpu_notice(), _PASSES_PER_PICTURE * config.batch_size * each)
        if config.validate_every and not self._output.resumed_step:
            self._validate(0, training, held_out)
        progress.expect("steps", len(steps))  # the clock starts here
        positions = (self._share(range((step - 1) * config.batch_size, step * config.batch_size)) for step in steps)
        for step, batch in zip(steps, training.batches(positions), strict=True):
            loss = self._step(step, batch)
            if self._accelerator.is_main_process:
                self._output.log(step, loss=loss)
            if step == last or step % config.save_every == 0:
                self._save(step)
            if config.validate_every and (step == last or step % config.validate_every == 0):
                self._validate(step, training, held_out)
            progress.advance(1, f"Step {step:,} of {last:,}, loss {loss:.4f}")
        if self._accelerator.is_main_process:
            self._output.export(self.controlnet)
        self._accelerator.wait_for_everyone()

    def _share(self, positions: range) -> range:
        return positions[self._accelerator.process_index :: self._accelerator.num_processes]

    def _total(self, values: torch.Tensor) -> torch.Tensor:
        return self._accelerator.reduce(values.to(self._accelerator.device), "sum")

    def _step(self, step: int, batch: Sequence[Example]) -> float:
        accelerator, parts, losses = self._accelerator, list(in_parts(batch, self._config.micro_batch)), []
        for part in parts:
            with nullcontext() if part is parts[-1] else accelerator.no_sync(self._shared):
                share = self._sdxl.losses(self._shared, part).sum() / self._config.batch_size
                accelerator.backward(share * accelerator.num_processes)  # gradients are averaged over processes
            losses.append(share.detach())
        norm = accelerator.clip_grad_norm_(self.controlnet.parameters(), _MAX_GRADIENT_NORM)
        loss = self._total(torch.stack(losses).sum()).item()
        # With loss scaling, gradients overflow now and then by design, and the scaler skips that step.
        if not math.isfinite(loss) or (accelerator.scaler is None and not norm.isfinite()):
            raise SheenError(
                f"The loss or its gradient is not finite at step {step}. The last saved state is kept. "
                "Try --precision bf16, or a lower --learning-rate in another folder."
            )
        self._optimizer.step()
        self._optimizer.zero_grad()
        return loss

    def _validate(self, step: int, training: Examples, held_out: Examples | None) -> None:
        config, examples = self._config, held_out or training
        if held_out:
            count = min(config.validation_examples, len(held_out.folder))
            mine = self._share(range(count))
            sums = held_out_losses(self._sdxl, self.controlnet, held_out, mine, count, config.micro_batch)
            own, shuffled = (self._total(sums) / count).tolist()
            if self._accelerator.is_main_process:
                self._output.log(step, held_out_loss=own, shuffled_loss=shuffled)
        if self._accelerator.is_main_process and config.validation_pictures:
            shown = [examples.at(position) for position in range(min(config.validation_pictures, len(examples.folder)))]
            sheet = validation_sheet(self._sdxl, self.controlnet, shown, held_out is not None)
            write_picture(self._output.folder / "validation" / f"step-{step:07}.png", sheet)

    def _save(self, step: int) -> None:
        if self._accelerator.is_main_process:
            self._output.save_state(step, {name: part.state_dict() for name, part in self._parts.items() if part})

    def _restore(self) -> None:
        state = self._output.read_state()
        for name, part in self._parts.items():
            if part and name in state:
                # A copy: Adam would keep the mapped file's own tensors, and Windows cannot replace a mapped file.
                part.load_state_dict(deepcopy(state[name]) if name == "optimizer" else state[name])
