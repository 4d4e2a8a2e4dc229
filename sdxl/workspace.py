"""The UNet made ready for a run of passes: as much at once as memory allows, stepping down when it runs out."""

import gc
import logging
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import torch
from torch import Tensor

from ..support.errors import SheenError
from .backend import Backend
from .conditioning import Conditioning
from .kernels import training_kernels
from .lora import Merged, Stack
from .recompute import Allowance
from .transformer import Attention, Observer

T = TypeVar("T")

_LARGEST_BATCH = 2
_SAFE_SHARE = 0.85
_LEANEST = 4
# What one sample needs when every layer is recomputed and when none is, in tensors the size of the first feature map.
_SCRATCH_MAPS, _TRAINING_MAPS = 96, 540
_CUDA_OUT_OF_MEMORY = 2


class Workspace:
    """For latents with this many `cells`, under the LoRA `stacks`. While it is open, use no VAE or text encoder."""

    def __init__(self, backend: Backend, cells: int, stacks: Sequence[Stack] = ()) -> None:
        self._backend, self._stacks, self.unet = backend, stacks, backend.unet
        map_bytes = cells * self.unet.layers["input_blocks.0.0"].shape[0] * self.unet.dtype.itemsize
        self._scratch, self._training = _SCRATCH_MAPS * map_bytes, _TRAINING_MAPS * map_bytes
        self._leanness, self._usable = 0, 0.0
        self._merged: list[Merged] = []

    def __enter__(self) -> "Workspace":
        with ExitStack() as undo:
            undo.enter_context(training_kernels(self.unet.device))
            undo.callback(self._release)
            self.attempt(self._prepare)
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_: Any) -> None:
        self._undo.close()

    def _release(self) -> None:
        self._merged = []
        self.unet.release()

    def _prepare(self) -> None:
        """Memory goes first to what a pass would otherwise recompute, then to copies of weights."""
        self._release()
        batched = is_launch_bound(self.unet.device)
        weights = sum(layer.shape[0] ** 2 for stack in self._stacks for layer in stack.layers)
        copies = (1 + batched) * weights * self.unet.dtype.itemsize
        wanted = (_LARGEST_BATCH * self._training + copies) / _SAFE_SHARE
        # The last steps down ask the host to move weights off the device.
        free = self._backend.make_room(int(wanted), self._scratch * 2 ** max(0, self._leanness - 2))
        self._usable = _SAFE_SHARE * free / 2**self._leanness if self._leanness < 2 else 0.0
        copies += self.unet.hold_resident()
        roomy = not self._leanness and self._usable >= self._training + copies
        if roomy:
            self._usable -= copies
            self.unet.hold_all()
        self._merged = [Merged(stack, roomy, roomy and batched) for stack in self._stacks]

    def batches(self, count: int, *, training: bool = False) -> list[slice]:
        """`count` rows in groups that fit. Training prefers single samples to checkpointed batches."""
        size = max(1, min(_LARGEST_BATCH, int(self._usable // (self._training if training else self._scratch))))
        return [slice(start, min(start + size, count)) for start in range(0, count, size)]

    def predict(
        self, latents: Tensor, conditioning: Conditioning, *, base: bool = False, observe: Observer | None = None
    ) -> Tensor:
        """The noise in any number of latents, by the LoRA or the `base` model, without gradients."""

        def predict(rows: slice) -> Tensor:
            adapted = {} if base else self._adapted(conditioning[rows], ())
            return self.unet(latents[rows], conditioning[rows], adapted, observe=observe)

        return torch.cat([predict(rows) for rows in self.batches(len(latents))])

    def forward(self, latents: Tensor, conditioning: Conditioning, trained: Collection[Stack]) -> Tensor:
        """The noise in one training batch. Follow it with `backward`."""
        allowance = Allowance(max(0.0, self._usable - len(latents) * self._scratch))
        return self.unet(latents, conditioning, self._adapted(conditioning, trained), allowance)

    def backward(self, predicted: Tensor, grad: Tensor) -> None:
        """Write the trained stacks' gradients."""
        predicted.backward(grad)
        for merged in self._merged:
            merged.finish()

    def _adapted(self, conditioning: Conditioning, trained: Collection[Stack]) -> dict[int, list[Attention]]:
        adapted: dict[int, list[Attention]] = {}
        for merged in self._merged:
            prompts = conditioning.of_block(merged.stack.blocks[0].block.number)
            adapted |= merged.attention(prompts, learning=merged.stack in trained)
        return adapted

    def attempt(self, work: Callable[[], T]) -> T:
        """Run `work`, again and leaner for as long as it runs out of memory."""
        while True:
            try:
                return work()
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
            if self._leanness == _LEANEST:
                raise SheenError("Out of memory even on the leanest plan. Lower the resolution or free some memory.")
            self._leanness += 1
            logging.warning("Sheen ran out of memory and goes on with a leaner plan.")
            self._release()
            gc.collect()
            with suppress(RuntimeError):  # a device may report the same error once more, on its next kernel
                torch.ones(1, device=self.unet.device).item()
            self._prepare()


def is_launch_bound(device: torch.device) -> bool:
    """Whether many small operations cost more than copying their inputs together."""
    return device.type != "cpu"


def is_out_of_memory(error: BaseException) -> bool:
    """By its type or code where it has one: the words depend on the allocator."""
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return True
    by_code = getattr(error, "error_code", None) == _CUDA_OUT_OF_MEMORY
    return by_code or "out of memory" in str(error) or "CPUAllocator" in str(error)
