"""The kinds of LoRA layer: which tensors make a whole one, which weight it fits, and how to scale it."""

import math
from collections.abc import Sequence

import torch

from ..support.errors import SheenError
from .keys import Parts

_KIND_OF_PART = {"lora_": "LoRA", "hada_": "LoHa", "lokr_": "LoKr", "oft_": "OFT", "a1.": "GLoRA"}
_DIFFERENCES = ("diff", "diff_b", "w_norm", "b_norm")
# The change to the weight is proportional to each of these.
_LINEAR_PARTS = ("lora_up.weight", "hada_w1_a", "lokr_w1", "lokr_w1_a", *_DIFFERENCES)


def kind_of(parts: Parts) -> str:
    return "DoRA" if "dora_scale" in parts else _factorization(parts)


def check_layer(name: str, parts: Parts, shape: Sequence[int] | None = None) -> None:
    """Refuse a layer that is incomplete, damaged or, if `shape` is given, made for a weight of another shape."""
    try:
        size = _size(parts)
    except KeyError as error:
        raise SheenError(f"This LoRA is incomplete: {name} has no {error.args[0]}.") from error
    except (ValueError, IndexError) as error:
        raise SheenError(f"This LoRA is damaged: the tensors of {name} do not fit each other.") from error
    if not all(math.isfinite(tensor.float().sum()) for tensor in parts.values()):
        raise SheenError(f"This LoRA is damaged: {name} holds NaN or infinite values.")
    if shape is not None and not _fits(parts, size, shape):
        raise SheenError(
            f"This LoRA was made for another model: {name} is {' × '.join(map(str, size))} in the LoRA "
            f"and {' × '.join(map(str, shape))} in the model. It must be an SDXL LoRA."
        )


def scaled(name: str, parts: Parts, weight: float) -> Parts:
    """A layer that does at strength 1 what `parts` does at strength `weight`."""
    if "lora_down.weight" in parts:  # loaders differ on what a missing alpha means
        parts = {"alpha": torch.tensor(float(len(parts["lora_down.weight"])))} | parts
    if weight == 1:
        return parts
    if (kind := kind_of(parts)) in ("DoRA", "OFT", "GLoRA"):
        raise SheenError(
            f"A weight of {weight:g} cannot be stored in a {kind} layer ({name}). "
            "Save its blocks at weight 1 and set the weight when you load the copy."
        )
    return {part: tensor.float() * weight if part in _LINEAR_PARTS else tensor for part, tensor in parts.items()}


def _factorization(parts: Parts) -> str:
    return next((kind for start, kind in _KIND_OF_PART.items() if any(p.startswith(start) for p in parts)), "full")


def _size(parts: Parts) -> tuple[int, ...]:
    """The rows and columns of the change to the weight; the rows alone where any number of columns will do."""
    if "alpha" in parts and parts["alpha"].numel() != 1:
        raise ValueError
    match _factorization(parts):
        case "LoRA":
            rows, columns = _product(parts["lora_up.weight"], parts["lora_down.weight"])
            return rows, columns * (_kernel(parts["lora_mid.weight"]) if "lora_mid.weight" in parts else 1)
        case "LoHa":
            (size,) = {_factor(parts, "hada", number) for number in (1, 2)}
            return size
        case "LoKr":
            return tuple(a * b for a, b in zip(_factor(parts, "lokr", 1), _factor(parts, "lokr", 2), strict=True))
        case "OFT":
            return (math.prod(parts["oft_blocks"].shape[-3:-1]),)
        case "GLoRA":
            first, second = parts["b1.weight"], parts["b2.weight"]
            is_old_order = len(parts["a1.weight"]) < len(parts["a2.weight"])
            return _product(second, first) if is_old_order else _product(first, second)
    for whole in ("diff", "w_norm"):
        if whole in parts:
            return _matrix(parts[whole])
    if "diff_b" in parts:
        return (len(parts["diff_b"]),)
    raise KeyError("weights")


def _factor(parts: Parts, family: str, number: int) -> tuple[int, int]:
    """One of a LoHa's or LoKr's two factors: whole, of low rank, or of low rank around a Tucker core."""
    name, core = f"{family}_w{number}", parts.get(f"{family}_t{number}")
    if name in parts:
        return _matrix(parts[name])
    left, right = parts[f"{name}_a"], parts[f"{name}_b"]
    if core is None:
        return _product(left, right)
    if core.shape[:2] != (len(left), len(right)):
        raise ValueError
    return left.shape[1], right.shape[1] * _kernel(core)


def _matrix(tensor: torch.Tensor) -> tuple[int, int]:
    return tensor.shape[0], math.prod(tensor.shape[1:])


def _kernel(core: torch.Tensor) -> int:
    return math.prod(core.shape[2:])


def _product(left: torch.Tensor, right: torch.Tensor) -> tuple[int, int]:
    (rows, rank), (right_rank, columns) = _matrix(left), _matrix(right)
    if rank != right_rank or not rank:
        raise ValueError
    return rows, columns


def _fits(parts: Parts, size: tuple[int, ...], shape: Sequence[int]) -> bool:
    rows, ones = shape[0], (1,) * (len(shape) - 2)
    weight, bias = [tuple(shape)], [tuple(shape[:1])]
    allowed = {"diff": weight, "w_norm": weight, "diff_b": bias, "b_norm": bias}
    if len(shape) > 1:
        allowed["dora_scale"] = [(rows, 1, *ones), (1, shape[1], *ones)]
    whole = all(tuple(parts[part].shape) in shapes for part, shapes in allowed.items() if part in parts)
    return whole and size == (rows, math.prod(shape[1:]))[: len(size)]
