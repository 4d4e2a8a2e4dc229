"""Each metric in two steps, describe and compare, so that a shared reference or design is described only once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from . import distribution, embeddings, perceptual, structure
from .hfrd import HFRD, embroidery_in, is_flat, measure_texture
from .histogram import hellinger, uv_histogram
from .networks import INCEPTION, VGG, Networks


@dataclass(frozen=True)
class Scorer:
    """Making one loads its weights, so that a missing model stops a run before it starts."""

    backbone: str
    compare: Callable[[Any, Any], float]
    describe: Callable[[Any], Any]
    """Takes the picture's `View`."""
    describe_partner: Callable[[Any], Any] | None = None
    """Takes the reference's or design's `View`, or the prompt, if `describe` does not serve."""


def hfrd(networks: Networks) -> Scorer:
    return Scorer(
        "FFT amplitude",
        lambda own, wanted: HFRD(own, wanted).score,
        lambda view: measure_texture(view.on_white),
        lambda view: measure_texture(embroidery_in(view.on_white), name="reference"),
    )


def flat(networks: Networks) -> Scorer:
    return Scorer("share without texture", lambda own, wanted: float(own > wanted), lambda view: is_flat(view.on_white))


def histogram(networks: Networks) -> Scorer:
    return Scorer("RGB-uv histogram", hellinger, lambda view: uv_histogram(view.on_white))


def design_histogram(networks: Networks) -> Scorer:
    return replace(histogram(networks), describe=lambda view: uv_histogram(view.as_design))


def f1(networks: Networks) -> Scorer:
    tolerance = networks.config.edge_tolerance
    return Scorer(
        f"Canny 100/200 within {tolerance} px",
        lambda found, wanted: structure.edge_f1(found, wanted, tolerance),
        lambda view: structure.edges(view.as_design),
    )


def iou(networks: Networks) -> Scorer:
    return Scorer(
        "transparency or backdrop",
        structure.foreground_iou,
        lambda view: structure.result_foreground(view.colours, view.opacity),
        lambda view: structure.foreground(view.colours, view.opacity, "design"),
    )


def lpips(networks: Networks) -> Scorer:
    return Scorer(
        f"{_loaded(networks, VGG, networks.vgg, networks.lpips_heads)} up to {networks.config.size} px, blurred",
        lambda own, wanted: perceptual.lpips(networks, own, wanted),
        lambda view: perceptual.unit_features(networks, perceptual.without_texture(view.as_design)),
        lambda view: list(perceptual.unit_features(networks, view.as_design)),
    )


def gram(networks: Networks) -> Scorer:
    return Scorer(
        f"{_loaded(networks, VGG, networks.vgg)} up to {networks.config.size} px",
        perceptual.gram_distance,
        lambda view: perceptual.gram_matrices(networks, view.on_white),
    )


def clip(networks: Networks) -> Scorer:
    return Scorer(
        _loaded(networks, networks.config.clip_model, networks.clip),
        embeddings.cosine,
        lambda view: embeddings.clip_picture(networks, view.on_white),
        lambda prompt: embeddings.clip_text(networks, prompt),
    )


def dreamsim(networks: Networks) -> Scorer:
    return Scorer(
        _loaded(networks, f"DreamSim {networks.config.dreamsim_model}", networks.dreamsim),
        lambda own, wanted: 1 - embeddings.cosine(own, wanted),
        lambda view: embeddings.dreamsim_picture(networks, view.on_white),
    )


def fid(networks: Networks) -> Scorer:
    return Scorer(
        _loaded(networks, INCEPTION, networks.inception),
        distribution.fid,
        lambda view: embeddings.inception_picture(networks, view.on_white),
    )


def kid(networks: Networks) -> Scorer:
    return replace(fid(networks), compare=distribution.kid)


def _loaded(networks: Networks, name: str, *weights: object) -> str:
    """How a report names a model. A local copy is marked without its path, since reports get shared."""
    return name if networks.source(name) == name else f"{name} (local copy)"
