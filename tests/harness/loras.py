"""Random LoRAs of every kind, as kohya and LyCORIS lay them out."""

import math

import torch


def random_layer(kind, shape, generator, rank=4, alpha=2.0, size=1.0):
    """One layer's tensors by key ending, for a weight of `shape`."""
    rows, inputs, *kernel = shape
    ones, columns = [1] * len(kernel), math.prod(shape[1:])

    def normal(*shape, fan):
        return torch.randn(shape, generator=generator) * fan**-0.5

    def lora(down_kernel):
        down = normal(rank, inputs, *down_kernel, fan=columns)
        return {"lora_down.weight": down, "lora_up.weight": normal(rows, rank, *ones, fan=rank) * size}

    def factors(name, rows, columns, fan, core=None):
        if core and kernel:
            left, right = normal(rank, rows, fan=rank), normal(rank, columns // math.prod(kernel), fan=fan)
            return {f"{name}_a": left, f"{name}_b": right, core: normal(rank, rank, *kernel, fan=rank)}
        return {f"{name}_a": normal(rows, rank, fan=rank) * size, f"{name}_b": normal(rank, columns, fan=fan)}

    def loha(*cores):
        return factors("hada_w1", rows, columns, columns, *cores[:1]) | factors("hada_w2", rows, columns, 1, *cores[1:])

    def lokr(second):
        return {"lokr_w1": normal(2, 2, fan=4)} | second

    parts = {
        "lora": lambda: lora(kernel),
        "tucker": lambda: lora(ones) | ({"lora_mid.weight": normal(rank, rank, *kernel, fan=rank)} if kernel else {}),
        "dora": lambda: lora(kernel) | {"dora_scale": 1 + normal(rows, 1, *ones, fan=100)},
        "dora_inputs": lambda: lora(kernel) | {"dora_scale": 1 + normal(1, inputs, *ones, fan=100)},
        "loha": loha,
        "loha_tucker": lambda: loha("hada_t1", "hada_t2"),
        "lokr": lambda: lokr({"lokr_w2": normal(rows // 2, inputs // 2, *kernel, fan=4 * columns)}),
        "lokr_factored": lambda: lokr(factors("lokr_w2", rows // 2, columns // 2, columns)),
        "oft": lambda: {"oft_blocks": normal(rows // 4, 4, 4, fan=400)},
        "full": lambda: {"diff": normal(*shape, fan=16 * columns)},
    }[kind]()
    return parts if alpha is None else parts | {"alpha": torch.tensor(alpha)}


def random_lora(shapes, kind="lora", seed=0, **options):
    """A LoRA for weights whose shapes are given by the name that each layer shall have."""
    generator = torch.Generator().manual_seed(seed)
    layers = {name: random_layer(kind, shape, generator, **options) for name, shape in shapes.items()}
    return {f"{name}.{part}": tensor for name, parts in layers.items() for part, tensor in parts.items()}


def unet_shapes(model, containing=""):
    """The shapes of a MODEL's linear and convolution weights, by kohya name."""
    weights = model.model.diffusion_model.named_parameters()
    return {_kohya("unet", name): weight.shape for name, weight in weights if weight.ndim > 1 and containing in name}


def text_shapes(clip):
    encoders = {"te1": clip.cond_stage_model.clip_l, "te2": clip.cond_stage_model.clip_g}
    return {
        _kohya(prefix, name): weight.shape
        for prefix, encoder in encoders.items()
        for name, weight in encoder.transformer.named_parameters()
        if weight.ndim > 1 and "encoder.layers" in name
    }


def _kohya(prefix, name):
    return f"lora_{prefix}_{name.removesuffix('.weight').replace('.', '_')}"
