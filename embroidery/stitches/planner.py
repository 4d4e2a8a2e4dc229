"""From artwork and a style to a plan."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...imaging.color import lab_to_rgb, rgb_to_lab
from ...imaging.color_names import read_colour
from ...support.errors import SheenError
from ..artwork.reader import Artwork
from ..machine.hoops import AUTO, check_size, choose_hoop
from ..machine.pattern import Pattern
from ..machine.threads import Thread, match_threads
from ..shapes import Area, scaled
from ..style import ORNAMENT_MM, Style
from .config import OWN_COLOUR, PHOTO_CONTRAST, StitchConfig
from .layers import Layer, find_layers, sewn_shapes
from .patch import outermost, patch_outline
from .plan import Plan
from .sewer import Sewer

MAX_PIECES = 2000

_DEFAULTS, _PLAIN = StitchConfig(), Style()
_VISIBLE_CONTRAST = 35  # in L*


def plan_stitches(
    artwork: Artwork,
    config: StitchConfig = _DEFAULTS,
    style: Style = _PLAIN,
    zones: Sequence[tuple[Area, Style]] = (),
    on_piece: Callable[[], None] = lambda: None,
) -> Plan:
    """Plan every stitch, centred on the origin. `on_piece` is called after each shape, and may raise to cancel.

    `zones` are parts of the artwork, in its pixels, that take other styles.
    """
    extent = config.width_mm * complex(1, artwork.aspect)
    check_size(extent.real, extent.imag)
    patch = _patch_outline(artwork, config)
    hoop = choose_hoop(config.hoop, extent.real, extent.imag, _margins(patch, extent, config))
    if (count := len(sewn_shapes(artwork, config.width_mm)[0])) > MAX_PIECES:
        raise SheenError(f"The design has {count:,} separate shapes; the limit is {MAX_PIECES:,}. Flatten it first.")
    styles = (config.restyled(style), *(replace(config, fill=AUTO).restyled(own) for _, own in zones))
    sewer = Sewer(config, extent, on_piece)
    layers = find_layers(artwork, config, styles, [area for area, _ in zones])
    for label, layer in enumerate(layers):
        sewer.sew_layer(layer, layers[label + 1 :], artwork.threads[label], label)
    if config.outline_color != OWN_COLOUR:
        sewer.sew_outlines(layers, _outline_thread(artwork, styles[0], config.outline_color))
    if not sewer.blocks:
        raise SheenError(f"Nothing in the design is large enough to sew at {config.width_mm:g} mm.")
    if patch:
        sewer.sew_border(patch, _border_thread(artwork, layers, config))
    placed = Pattern(tuple(sewer.blocks))
    return Plan(
        placed.centred().blocks,
        hoop,
        _stand_in_note(styles),
        origin=-placed.centre,
        extent=extent,
        styles=styles,
        patches=tuple(sewer.patches),
        details=tuple(sewer.details),
        labels=tuple(sewer.labels),
        kinds=tuple(sewer.kinds),
        artwork=artwork,
        config=config,
    )


def _patch_outline(artwork: Artwork, config: StitchConfig) -> Area | None:
    if not config.patch_mm:
        return None
    return patch_outline(scaled(artwork.covers[0], config.width_mm / artwork.labels.shape[1]), config.patch_mm)


def _margins(patch: Area | None, extent: complex, config: StitchConfig) -> complex:
    """What a patch's border adds to the width and the height."""
    if patch is None:
        return 0
    left, top, right, bottom = patch.bounds
    return complex(right - left, bottom - top) + 2 * (config.pull + 0.1) * (1 + 1j) - extent


def _border_thread(artwork: Artwork, layers: Sequence[Layer], config: StitchConfig) -> Thread:
    if config.patch_color == AUTO:
        return artwork.threads[outermost([layer.outline for layer in layers])]
    return match_threads([read_colour(config.patch_color)], [1], artwork.chart)[0].thread


def _stand_in_note(styles: Sequence[Style]) -> str:
    kinds = " and ".join(dict.fromkeys(style.fill for style in styles if style.fill in ORNAMENT_MM))
    return kinds and f"A plain machine cannot sew {kinds}. The machine files hold a tatami fill instead."


def _outline_thread(artwork: Artwork, style: Style, colour: str) -> Thread:
    """For the photo's contrast, the design's main colour as much darker or lighter, or the other way if it must be."""
    if colour != PHOTO_CONTRAST:
        return match_threads([read_colour(colour)], [1], artwork.chart)[0].thread
    lab = rgb_to_lab(np.divide([artwork.matches[0].rgb], 255, dtype=np.float32))[0]
    step = max(abs(style.contrast), _VISIBLE_CONTRAST) * (1 if style.contrast > 0 else -1)
    step *= 1 if 0 <= lab[0] + np.sign(step) * _VISIBLE_CONTRAST <= 100 else -1
    lab = np.array([[np.clip(lab[0] + step, 0, 100), *(lab[1:] * (1 - abs(step) / 100))]], np.float32)
    return match_threads((lab_to_rgb(lab).clip(0, 1) * 255).round().astype(int), [1], artwork.chart)[0].thread
