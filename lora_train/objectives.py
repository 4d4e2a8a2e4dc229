"""The loss and gradients of each of EmoLoRA's three updates. Nothing here waits for the device."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from ..sdxl.conditioning import Conditioning, joined, on_device
from ..sdxl.workspace import Workspace
from .adapter import Adapter, Part
from .config import TrainConfig
from .draws import Batch
from .losses import contrastive_loss, denoising_loss

FP16_HEADROOM = 1.0


class Update(NamedTuple):
    loss: Tensor
    gradients: dict[Part, Tensor]
    """Parts that are absent must not move. The next denoising update writes over those of the last."""
    predicted: Tensor


class Objectives:
    def __init__(self, adapter: Adapter, config: TrainConfig, dtype: torch.dtype) -> None:
        self._adapter, self._config = adapter, config
        self._pair_weights = on_device([1.0, config.generated_weight], adapter.style.weights.device)
        self.headroom = FP16_HEADROOM if dtype == torch.float16 else None
        """The largest gradient that enters the UNet: loss scaling that suits losses of very different sizes."""

    def content(self, workspace: Workspace, batch: Batch) -> Update:
        """Update 1: the plain halves train the whole LoRA."""
        return self._denoise(workspace, batch.plain, batch.told_plain, batch.noise, self._adapter.parts)

    def style(self, workspace: Workspace, batch: Batch) -> Update:
        """Update 2: the styled halves train the style blocks."""
        return self._denoise(workspace, batch.styled, batch.told_styled, batch.noise, [self._adapter.style])

    def contrastive(self, workspace: Workspace, batch: Batch, content: Tensor | None = None) -> Update:
        """Update 3. `content` is update 1's prediction, if the passes' weights have not changed since."""
        assert batch.base is not None
        base_plain, base_styled = batch.base
        if content is None:
            content = workspace.predict(batch.plain, batch.told_plain)
        style = self._adapter.style
        gradients = {style: torch.empty_like(style.gradient)}

        def forward(rows: slice) -> Tensor:
            return workspace.forward(batch.plain[rows], batch.told_styled[rows], style.stacks)

        # The loss needs both pairs. Where only one pass fits, the first is run once for that and once to train.
        *others, last = workspace.batches(len(batch.plain), training=True)
        known = [workspace.predict(batch.plain[rows], batch.told_styled[rows]) for rows in others]
        passed = forward(last)
        predicted = joined([*known, passed.detach()])
        loss, grad = _value_and_grad(lambda p: contrastive_loss(p - base_styled, content - base_plain), predicted)
        grad *= self._config.contrastive_weight
        self._backward(workspace, passed, grad[last], gradients, first=True)
        for rows in others:
            self._backward(workspace, forward(rows), grad[rows], gradients, first=False)
        return Update(loss, gradients, predicted)

    def _denoise(
        self, workspace: Workspace, noisy: Tensor, told: Conditioning, noise: Tensor, parts: Sequence[Part]
    ) -> Update:
        losses, predicted, gradients = [], [], {part: part.gradient for part in parts}
        for rows in workspace.batches(len(noisy), training=True):
            passed = workspace.forward(noisy[rows], told[rows], [stack for part in parts for stack in part.stacks])
            loss_of = partial(denoising_loss, noise=noise[rows], weights=self._pair_weights[rows])
            loss, grad = _value_and_grad(loss_of, passed)
            self._backward(workspace, passed, grad, gradients, first=rows.start == 0)
            losses.append(loss)
            predicted.append(passed.detach())
        return Update(sum(losses[1:], losses[0]), gradients, joined(predicted))

    def _backward(
        self, workspace: Workspace, passed: Tensor, grad: Tensor, sums: Mapping[Part, Tensor], *, first: bool
    ) -> None:
        """Start or add to the parts' `sums`, which are in fp32."""
        size = self._pair_weights[:1]
        if self.headroom:
            size = torch.linalg.vector_norm(grad, torch.inf).view(1).clamp_min_(1e-30).div_(self.headroom)
            grad = grad / size
        workspace.backward(passed, grad)
        for part, total in sums.items():
            if first:
                total.copy_(part.last_gradient).mul_(size)
            else:
                total.addcmul_(part.last_gradient, size)


def _value_and_grad(loss_of: Callable[[Tensor], Tensor], predicted: Tensor) -> tuple[Tensor, Tensor]:
    leaf = predicted.detach().requires_grad_()
    loss = loss_of(leaf)
    return loss.detach(), torch.autograd.grad(loss, leaf)[0]
