"""LoRAs that act only between two timesteps, or only in a region.

The shared weights never change. For the length of one model call, a plain linear LoRA is added to its layer's output
and any other kind is merged into a copy of the weight by the host's adapter. All of it is taken off in the same call.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, TypeAlias

import comfy.lora
import comfy.model_management as memory
import torch
from comfy.patcher_extension import WrappersMP
from comfy.weight_adapter import LoRAAdapter

from ...lora_train.selection import FIRST_TIMESTEP
from ...support.errors import SheenError

Patch: TypeAlias = tuple[float, Any]
"""A strength and one of the host's adapters."""
Patches: TypeAlias = dict[str, Patch]

_WRAPPER_KEY = "sheen_lora_gate"


@dataclass(frozen=True, eq=False)
class Gate:
    patches: Patches
    start_timestep: int
    end_timestep: int
    region: torch.Tensor | None = None
    """Height × width, 1 where the LoRA acts."""

    def is_open(self, sampling: Any, sigma: float) -> bool:
        # Half a step wider on each side, as the model rounds a noise level to the nearest timestep.
        highest = sampling.percent_to_sigma(percent_at(self.start_timestep + 0.5))
        lowest = sampling.percent_to_sigma(percent_at(self.end_timestep - 0.5))
        return bool(lowest <= sigma < highest)


def percent_at(timestep: float) -> float:
    """The host's measure of how far sampling has come."""
    return max(0.0, 1 - timestep / FIRST_TIMESTEP)


def add_gate(model: Any, gate: Gate) -> None:
    """Add a gate to a MODEL that the caller has cloned. One wrapper serves all gates, so that they stack in order."""
    earlier = model.get_wrappers(WrappersMP.APPLY_MODEL, _WRAPPER_KEY)
    gates = _Gates((*earlier[0].gates, gate) if earlier else (gate,))
    for kind, wrapper in ((WrappersMP.APPLY_MODEL, gates), (WrappersMP.OUTER_SAMPLE, gates.around_sampling)):
        model.remove_wrappers_with_key(kind, _WRAPPER_KEY)
        model.add_wrapper_with_key(kind, _WRAPPER_KEY, wrapper)


def has_gate(model: Any) -> bool:
    return bool(model.get_wrappers(WrappersMP.APPLY_MODEL, _WRAPPER_KEY))


class _Gates:
    def __init__(self, gates: tuple[Gate, ...]) -> None:
        self.gates = gates
        self._kept: dict[Any, _OpenGates] | None = None  # by model (one for each GPU) and region, while sampling

    def around_sampling(self, executor: Any, *args: Any, **kwargs: Any) -> Any:
        self._kept = {}
        try:
            return executor(*args, **kwargs)
        finally:
            self._kept = None

    def __call__(self, executor: Any, x: torch.Tensor, sigma: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
        """One model call for each region and one for the rest, blended by their masks."""
        model, level = executor.class_obj, float(sigma.max())
        gates = [gate for gate in self.gates if gate.is_open(model.model_sampling, level)]
        blended: Any = 0
        for owner, share in _shares(gates, x):
            acting = [gate for gate in gates if gate.region is None or gate is owner]
            with ExitStack() as undo:
                for layer in self._open(model, owner, acting, x).layers:
                    layer.attach(undo)
                # The UNet empties the ControlNet's lists as it uses them.
                blended = blended + share * executor(x, sigma, *map(_with_own_lists, args), **kwargs)
        return blended

    def _open(self, model: Any, owner: Gate | None, gates: list[Gate], x: torch.Tensor) -> "_OpenGates":
        kept, key = {} if self._kept is None else self._kept, (model, owner)
        if key not in kept or kept[key].gates != gates:
            kept.pop(key, None)
            spare = 0 if self._kept is None else _spare_bytes(model, x) / len(self.gates)
            kept[key] = _OpenGates(model, gates, spare)
        return kept[key]


def _shares(gates: list[Gate], x: torch.Tensor) -> Iterator[tuple[Gate | None, torch.Tensor | float]]:
    """Each region's share of the latent, then what is left. Where regions overlap, the later one wins."""
    left: torch.Tensor | None = None
    for gate in reversed(gates):
        if gate.region is not None:
            left = torch.ones_like(x[0, :1]) if left is None else left
            region = torch.nn.functional.interpolate(gate.region[None, None], x.shape[-2:], mode="area")[0]
            share = torch.minimum(region.to(x), left)
            left = left - share
            yield gate, share
    if left is None or left.max() > 1e-4:
        yield None, 1.0 if left is None else left


def _with_own_lists(argument: Any) -> Any:
    if not isinstance(argument, dict):
        return argument
    return {key: list(value) if isinstance(value, list) else value for key, value in argument.items()}


def _spare_bytes(model: Any, x: torch.Tensor) -> float:
    """How much memory merged weights may take, so that they are not merged again at every step."""
    patcher = model.current_patcher
    if patcher is None or patcher.hook_patches or patcher.weight_wrapper_patches:
        return 0  # the weights underneath may differ from call to call
    return (memory.get_free_memory(x.device) - model.memory_required(x.shape) - memory.minimum_inference_memory()) / 2


class _OpenGates:
    """The layers that a set of open gates changes."""

    def __init__(self, model: Any, gates: list[Gate], spare_bytes: float) -> None:
        self.gates, self.layers = gates, list[_LowRank | _Merged]()
        for key in {key for gate in gates for key in gate.patches}:
            patches = [gate.patches[key] for gate in gates if key in gate.patches]
            path, _, parameter = key.rpartition(".")
            module = model.get_submodule(path)
            if hasattr(module, "in_features") and all(_is_plain(adapter) for _, adapter in patches):
                self.layers += [_LowRank(module, patch) for patch in patches]
            else:
                spare_bytes -= getattr(module, parameter).numel() * model.get_dtype_inference().itemsize
                self.layers.append(_Merged(module, key, patches, keep=spare_bytes > 0))


def _is_plain(adapter: Any) -> bool:
    return isinstance(adapter, LoRAAdapter) and all(extra is None for extra in adapter.weights[3:])


class _LowRank:
    """Adds up(down(x)) to a linear layer's output, whatever form its weight is stored in."""

    def __init__(self, module: torch.nn.Module, patch: Patch) -> None:
        strength, adapter = patch
        up, down, alpha = adapter.weights[:3]
        self.module, self.up, self.down = module, up.flatten(1), down.flatten(1)
        self.scale = strength * (1.0 if alpha is None else alpha / len(down))

    def attach(self, undo: ExitStack) -> None:
        undo.callback(self.module.register_forward_hook(self._add).remove)

    def _add(self, _: torch.nn.Module, inputs: tuple[torch.Tensor], output: torch.Tensor) -> torch.Tensor:
        self.up, self.down = self.up.to(output), self.down.to(output)
        hidden = torch.nn.functional.linear(inputs[0].to(output.dtype), self.down).flatten(0, -2)
        return output.flatten(0, -2).addmm_(hidden, self.up.T, alpha=self.scale).view(output.shape)


class _Merged:
    """Merges patches into a copy of a weight or bias, through the functions that the host's layers call on it."""

    def __init__(self, module: torch.nn.Module, key: str, patches: list[Patch], keep: bool) -> None:
        self.module, self.key, self.keep = module, key, keep
        self.patches = [(strength, adapter, 1.0, None, None) for strength, adapter in patches]
        self.merged: torch.Tensor | None = None
        self.was_called = False

    def attach(self, undo: ExitStack) -> None:
        slot = f"{self.key.rpartition('.')[2]}_function"
        functions: list[Callable[..., Any]] = getattr(self.module, slot, [])
        undo.callback(setattr, self.module, slot, functions)
        setattr(self.module, slot, [*functions, self._merge])
        undo.callback(self.module.register_forward_hook(self._check_called).remove)

    def _merge(self, weight: torch.Tensor) -> torch.Tensor:
        self.was_called = True
        if self.merged is not None:
            return self.merged
        copy = weight.to(memory.lora_compute_dtype(weight.device), copy=True)  # `weight` can be the resident one
        merged = comfy.lora.calculate_weight(self.patches, copy, self.key).to(weight.dtype)
        self.merged = merged if self.keep else None
        return merged

    def _check_called(self, *_: Any) -> None:
        if not self.was_called:
            raise SheenError(
                f"This model's layers ({type(self.module).__qualname__}) cannot switch this kind of LoRA by timestep. "
                "Use timesteps 999 to 0, or a checkpoint that ComfyUI's own loader reads."
            )
