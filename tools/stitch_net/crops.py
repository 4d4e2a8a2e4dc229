"""Training crops: a piece on some ground, as some camera saw it."""

from collections import deque

import cv2
import numpy as np
import torch
from sheen.embroidery.style import FILLS
from sheen.imaging.filters import blur, cast_shadow, from_bytes, grey, to_bytes
from sheen.imaging.masks import composite
from sheen.imaging.stitch_net import HEADS, STRIDE

from .grounds import flat_artwork, random_ground

SIDE = 192
_GROUNDS = 600


class Crops:
    def __init__(self, drawn, photos, seed):
        self._random = random = np.random.default_rng(seed)
        self._by_fill = [
            [[piece for piece in pieces if piece.truth.get("fill") == fill] for pieces in (drawn, photos)]
            for fill in range(len(FILLS))
        ]
        self._photos, self._made = photos, deque(maxlen=12_000)
        self._grounds = [to_bytes(random_ground(2 * SIDE, random)) for _ in range(_GROUNDS)]
        self._flat = [to_bytes(flat_artwork(2 * SIDE, random)) for _ in range(_GROUNDS // 6)]

    def batch(self, count):
        """Making a crop costs as much as learning from it, so two in three are earlier ones, turned and recoloured."""
        fresh = [self._crop() for _ in range(count // 3 if self._made else count)]
        self._made += fresh
        crops = fresh + [self._again(*self._any(self._made)) for _ in range(count - len(fresh))]
        pictures, sewn, truths = zip(*crops, strict=True)
        measures = {name: torch.tensor([float(truth.get(name, np.nan)) for truth in truths]) for name in HEADS}
        return torch.from_numpy(from_bytes(np.stack(pictures))).permute(0, 3, 1, 2), measures | {
            "sewn": torch.from_numpy(np.stack(sewn))
        }

    def _again(self, pixels, sewn, truth):
        turns, flip = self._random.integers(4), self._random.choice([-1, 1])
        pixels, sewn = (np.rot90(plane, turns)[::flip] for plane in (pixels, sewn))
        return pixels[..., self._random.permutation(3)], sewn, truth

    def _crop(self):
        random = self._random
        if random.random() < 0.36:
            picture, sewn, truth = self._anywhere()
        else:
            drawn, photos = self._by_fill[random.choice(len(FILLS), p=_FILL_ODDS)]
            picture, sewn, truth = self._sewn(self._any(photos if random.random() < _real_share(photos) else drawn))
        if truth.get("fill") == FILLS.index("lines"):  # or a line would be too little of its cell to count
            sewn = cv2.dilate(np.ascontiguousarray(sewn), np.ones((5, 5)))
        small = cv2.resize(sewn, (SIDE // STRIDE,) * 2, interpolation=cv2.INTER_AREA)
        return _photographed(picture, random), (1.3 * small).clip(0, 1), truth

    def _any(self, items):
        return items[self._random.integers(len(items))]

    def _anywhere(self):
        """Any part of a photo, which shows hoops, hands and cloth as they really are, or a drawn ground or print."""
        if self._random.random() < 0.8:
            photo = self._any(self._photos)
            pixels, zoom = _view(photo.pixels, self._random, 200, 720)
            return pixels[..., :3], pixels[..., 3], _zoomed(photo.truth, zoom)
        pixels = _view(self._any(self._flat if self._random.random() < 0.4 else self._grounds), self._random, 200, 600)
        return pixels[0], np.zeros((SIDE, SIDE), np.float32), {}

    def _ground(self):
        for _ in range(3):
            if (pixels := _view(self._any(self._photos).pixels, self._random, 500, 900)[0])[..., 3].max() < 0.1:
                return pixels[..., :3]
        return _view(self._any(self._grounds), self._random, 300, 700)[0]

    def _sewn(self, piece):
        random, points = self._random, piece.places
        extent = max(piece.pixels.shape) / (8 + np.ptp(points, axis=0).max())
        pixels, zoom = _view(piece.pixels, random, 150 * extent, 900 * extent, points[random.integers(len(points))])
        thread, cover = np.ascontiguousarray(pixels[..., :3]), np.ascontiguousarray(pixels[..., 3])
        sewn = cover if piece.has_ground else cv2.erode(cv2.dilate(cover, np.ones((7, 7))), np.ones((5, 5)))
        truth = _zoomed(piece.truth, zoom)
        if not piece.has_ground or random.random() < 0.3:
            light = 1 - random.uniform(0, 0.6) * cast_shadow(
                cover, complex(*random.normal(0, 2, 2)), random.uniform(1, 3)
            )
            thread = composite(thread, cover, self._ground() * light[..., None])
        if random.random() < 0.4:  # cut out, as Prepare Reference gives it: sometimes with cloth left on
            thread = composite(thread, cv2.dilate(sewn, np.ones((random.choice([1, 1, 1, 5, 13, 31]),) * 2)))
        return thread, sewn, truth


_FILL_ODDS = np.array([2, 1, 1.7, 1.1, 1.3, 0.7, 1, 1, 1]) / 10.8


def _zoomed(truth, zoom):
    return {name: value * zoom if name == "pixels_per_mm" else value for name, value in truth.items()}


def _real_share(photos):
    """A kind with few photos leans on drawn pieces."""
    return 0.65 * len(photos) / (len(photos) + 4)


def _view(pixels, random, least, most, middle=None):
    """A crop, turned and a little skewed, at a scale at which the long side is `least` to `most` pixels."""
    zoom = min(least * (most / least) ** random.random() ** 0.7 / max(pixels.shape), 1.6)
    middle = random.uniform(0.05, 0.95, 2) * pixels.shape[1::-1] if middle is None else middle
    turn = random.integers(4) * np.pi / 2 + random.normal(0, random.choice([0.06, 1]))
    linear = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) + random.normal(0, 0.04, (2, 2))
    linear = linear * [random.choice([-1, 1]), 1]
    large = round(SIDE / min(zoom, 1))  # turned at full size and then shrunk, so that no threads alias
    linear *= zoom * large / SIDE
    matrix = np.c_[linear, large / 2 * (1 + random.uniform(-0.5, 0.5, 2)) - linear @ middle]
    turned = cv2.warpAffine(pixels, matrix, (large, large), flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return from_bytes(cv2.resize(turned, (SIDE, SIDE), interpolation=cv2.INTER_AREA)), zoom


def _photographed(picture, random):
    picture = np.ascontiguousarray(picture[..., random.permutation(3)] if random.random() < 0.6 else picture)
    tone = grey(picture)[..., None]
    picture = tone + (picture - tone) * random.choice([0, 0.6, 1, 1, 1.2])
    picture = picture.clip(0, 1) ** np.float32(np.exp(random.normal(0, 0.25)))
    if random.random() < 0.5:
        light = cv2.resize(
            random.uniform(0.6, 1.15, (2, 2, 1)).astype("f4") * random.uniform(0.92, 1.08, 3).astype("f4"), (SIDE, SIDE)
        )
        picture = picture * light
    if random.random() < 0.6:  # out of focus, or sharpened
        picture = picture + np.float32(random.uniform(-1, 1)) * (picture - blur(picture, random.uniform(0.7, 1.5)))
    if random.random() < 0.4:
        picture = picture + random.standard_normal((SIDE, SIDE, 1), np.float32) * np.float32(random.uniform(0, 0.025))
    pixels = to_bytes(picture)
    if random.random() < 0.5:
        pixels = cv2.imdecode(
            cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(45, 95))])[1], 1
        )
    return pixels
