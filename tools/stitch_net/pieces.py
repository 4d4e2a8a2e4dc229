"""Random designs sewn in random styles by the pack's own planner and renderer, with what is true of each."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from sheen.embroidery.artwork.labels import BARE
from sheen.embroidery.artwork.reader import Artwork
from sheen.embroidery.machine.threads import Match, Thread
from sheen.embroidery.shapes import to_pairs
from sheen.embroidery.stitches.config import StitchConfig
from sheen.embroidery.stitches.planner import plan_stitches
from sheen.embroidery.style import AROUND, DIRECTIONS, FILLS, OUTLINES, Holes, Style
from sheen.imaging.filters import blur, to_bytes
from sheen.imaging.geometry import stretch
from sheen.imaging.masks import bounds
from sheen.imaging.samples import sample_reference, sample_sequins
from sheen.preview.drawing import MARGIN_MM, DrawingConfig, Look, draw_pattern
from sheen.preview.surface import Surface

_SIDE = 320
_LETTERS = list("ABCDEGHKMNOPRSaegknrs2358")
_TURNS = (*FILLS, "tatami", "satin", "tatami")
_MOTIFS = {  # the odds of a blob, a leaf, a stroke and a word; of a large shape behind them; and how many there may be
    "tatami": ((0.75, 0.05, 0.15, 0.05), 0.9, 10),
    "patterned": ((0.9, 0, 0.1, 0), 0.9, 8),
    "satin": ((0.15, 0.4, 0.15, 0.3), 0.25, 16),
    "lines": ((0.15, 0.25, 0.55, 0.05), 0.3, 36),
}


@dataclass(frozen=True)
class Piece:
    pixels: np.ndarray
    """8-bit colours and, as a fourth channel, where the embroidery is."""
    truth: dict[str, float]
    """By the network's heads: an index or a measure. What is unknown is left out."""
    has_ground: bool = False

    @cached_property
    def places(self):
        """Some x and y on the embroidery."""
        return 4 * np.argwhere(self.pixels[::4, ::4, 3] > 127)[:, ::-1].astype(np.int16)


def random_colour(random):
    if random.random() < 0.3:
        return np.full(3, random.choice([0.06, 0.15, 0.5, 0.8, 0.95])) + random.uniform(-0.04, 0.04, 3)
    hsv = np.float32([[[random.uniform(0, 360), random.uniform(0.15, 1), random.uniform(0.3, 1)]]])
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0, 0]


def random_labels(random, fill=""):
    """Blobs, leaves, strokes and letters in up to five colours: of those that such a fill is used for."""
    labels, colours = np.full((_SIDE, _SIDE), BARE, np.int8), random.integers(2, 6)
    odds, ground, most = _MOTIFS.get(fill, ((0.55, 0.2, 0.15, 0.1), 0.7, 12))
    for number in range(random.integers(most // 4, most)):
        is_ground = number == 0 and random.random() < ground
        middle = np.full(2, _SIDE / 2) if is_ground else random.uniform(0.2, 0.8, 2) * _SIDE
        radius = _SIDE * (0.38 if is_ground else random.uniform(0.05, 0.24))
        shape, kind = np.zeros(labels.shape, np.uint8), 0 if is_ground else random.choice(4, p=odds)
        turns = np.linspace(0, 2 * np.pi, random.choice([4, 5, 7, 90, 90, 90]), endpoint=False)
        wobble = sum(random.uniform(0, 0.15) * np.sin(n * turns + random.uniform(0, 7)) for n in (2, 3, 5))
        ring = (
            radius
            * (1 + wobble)
            * (np.cos(turns) + 1j * np.sin(turns) * (0.3 * abs(np.sin(turns)) if kind == 1 else 1))
        )
        points = (middle + to_pairs(ring * np.exp(7j * random.random()))).astype(np.int32)
        pen = int(random.integers(2, 4 if fill == "lines" else 14))
        if kind < 2:
            cv2.fillPoly(shape, [points], 1)
        elif kind == 2:
            cv2.polylines(shape, [points[: random.integers(2, len(points))]], False, 1, pen)
        else:
            word, corner = "".join(random.choice(_LETTERS, 4)), (middle - (1.5 * radius, 0)).astype(int).tolist()
            cv2.putText(shape, word, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.8 + radius / 30, 1, 1 + (pen > 5))
            shape = cv2.dilate(shape, np.ones((1 + pen // 4,) * 2, np.uint8))
        labels[shape > 0] = 0 if is_ground else random.integers(1, colours)
    used = np.unique(labels[labels != BARE])
    return np.where(labels == BARE, BARE, np.searchsorted(used, labels)).astype(np.int8)[bounds(labels != BARE)]


def sewn_piece(seed):
    random = np.random.default_rng(seed)
    style = _random_style(_TURNS[seed % len(_TURNS)], random)
    labels = random_labels(random, style.fill)
    threads = tuple(Thread(tuple(to_bytes(random_colour(random)).tolist()), str(n)) for n in range(labels.max() + 1))
    matches, window = tuple(Match(own.rgb, 1, ((own, 0),)) for own in threads), np.s_[:, :]
    artwork = Artwork(labels, threads, matches, 0, labels.shape, window, np.zeros((1, 1, 3), "f4"), None, threads)
    clouds = stretch(
        random.normal(0, random.choice([0, 0.05, 0.2 * (style.fill == "satin")]), (12, 12, 1)), labels.shape
    )
    artwork = replace(artwork, source=(artwork.paint() + clouds[..., None]).clip(0, 1).astype(np.float32))
    contrasting = style.outline != "none" and random.random() < 0.75
    config = StitchConfig(
        style.size_mm * labels.shape[1] / max(labels.shape),
        spacing_mm=random.uniform(0.4, 0.72),
        max_satin_mm=10 if style.fill == "satin" else random.uniform(2, 6),
        underlay=False,
        outline_color=random.choice(["black", "white", "photo"]) if contrasting else "design",
    )
    chart = [Thread(tuple(to_bytes(random_colour(random)).tolist())) for _ in range(6)]
    plan = plan_stitches(replace(artwork, chart=chart), config, style)
    look = Look([Surface(*random.random(3) * (1, 1, 1.5))], artwork, relief=random.uniform(0.8, 2), seed=seed)
    drawn = draw_pattern(plan, DrawingConfig(640, "white"), look)
    scale = 640 / (max(plan.size) + 2 * MARGIN_MM)
    truth = {"fill": FILLS.index(style.fill), "pixels_per_mm": scale}
    if style.fill != "lines":
        truth["outline"] = OUTLINES.index(style.outline)
    if style.outline != "none" and style.fill != "lines":
        truth["around"] = AROUND.index(style.outline_around)
    truth |= {"outline_mm": style.outline_mm} if style.outline == "satin" and style.fill != "lines" else {}
    truth |= {"stitch_mm": style.stitch_mm} if style.has_rows else {}
    deeper = drawn.thread * ((drawn.thread + 0.02) / (blur(drawn.thread, 0.6 * scale) + 0.02)).clip(
        0.3, 1.3
    ) ** random.uniform(0, 1.2)
    return Piece(to_bytes(np.dstack([deeper, drawn.cover])), truth)


def sample_pieces():
    """The templates' two photos, which other code draws."""
    radius = np.hypot(*(np.indices((1024, 1024)) - 511.5)) / 1024
    flower = {"fill": FILLS.index("tatami"), "outline": OUTLINES.index("satin"), "around": 0, "pixels_per_mm": 14}
    sequins = {"fill": FILLS.index("sequins"), "outline": OUTLINES.index("none"), "pixels_per_mm": 8.6}
    pairs = (sample_reference(), flower | {"outline_mm": 3.1, "stitch_mm": 2.6}), (sample_sequins(), sequins)
    return [Piece(to_bytes(np.dstack([photo, radius < 0.411])), truth, has_ground=True) for photo, truth in pairs]


def _random_style(fill, random):
    has_rows, stitch = fill in FILLS[:3], random.uniform(5.5, 7) if fill == "satin" else random.uniform(2.5, 5)
    odds = (0.3, 0.3, 0.4) if has_rows else (1, 0, 0) if fill == "lines" else (0.6, 0.2, 0.2)
    smallest = {"satin": 22, "cross": 35, "beads": 35, "sequins": 55, "chenille": 45, "lines": 45}.get(fill, 32)
    return Style(
        fill,
        random.choice(OUTLINES, p=odds),
        np.exp(random.uniform(0, 1.3)),
        random.choice(AROUND),
        size_mm=smallest * np.exp(random.uniform(0, 1.3)),
        stitch_mm=stitch,
        direction="form" if fill == "satin" else random.choice(DIRECTIONS[:2]),
        angle=random.uniform(0, 180),
        holes=_random_holes(stitch, random),
    )


def _random_holes(stitch, random):
    """Bricks, waves, zigzags, scales or diamonds."""
    count, kind, depth = 2 * random.integers(6, 20), random.integers(6), random.uniform(0.25, 0.6)
    phase = np.arange(count) / count
    wave, zigzag = np.sin(2 * np.pi * phase), np.abs(4 * phase - 2) - 1
    bricks = np.arange(2 * (course := random.integers(2, 7))) // course / 2
    shifts = [bricks, bricks, depth * wave, depth * zigzag, 1.5 * depth * np.abs(wave), np.c_[zigzag, -zigzag] / 2][
        kind
    ]
    return Holes(np.sort(shifts.reshape(len(shifts), -1) % 1 * stitch).tolist(), stitch)
