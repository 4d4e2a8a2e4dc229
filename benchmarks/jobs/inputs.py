"""Input files drawn from a seed, so that no feature was tuned to them."""

import math
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pystitch
from PIL import Image, ImageDraw, ImageFont
from sheen.imaging.filters import to_bytes
from sheen.imaging.samples import sample_garment, sample_reference, sample_sequins
from sheen.painterly.media.exemplar import synthetic_exemplar
from sheen.painterly.studio.stage import PAINTED

SIZE = (800, 624)
INKS = ("#17335c", "#c8372d", "#f2b632", "#2c8558", "#6b3f8f", "#ef8fae")


@dataclass(frozen=True)
class Inputs:
    """At `scale` 10 there are ten times the pixels, triangles, stitches, rows, steps or items."""

    root: Path
    scale: float
    seed: int

    def name(self, file):
        return f"{self.seed}x{self.scale}/{file}"

    def path(self, file):
        return self.root / self.name(file)

    def count(self, at_one):
        return max(1, round(at_one * self.scale))

    def side(self, at_one, least=64, step=64):
        return max(least, round(at_one * math.sqrt(self.scale) / step) * step)

    def write(self):
        source, size = random.Random(self.seed), tuple(self.side(side, step=1) for side in SIZE)
        for folder in ("meshes", "results", "logos"):
            self.path(folder).mkdir(parents=True)
        for name, draw in (("photo", sample_reference), ("sequins", sample_sequins), ("garment", sample_garment)):
            _photograph(draw(min(1024, size[0]), seed=self.seed), size, source).save(self.path(f"{name}.jpg"))
        _logo(size, source).save(self.path("logo.png"))
        _sketch(size, source).save(self.path("sketch.png"))
        for number in range(self.count(2)):
            _logo((400, 312), source).save(self.path(f"logos/{number}.png"))
            Image.open(self.path("photo.jpg")).resize((800, 624)).rotate(number).save(
                self.path(f"results/{number}.jpg")
            )
        Image.fromarray(to_bytes(synthetic_exemplar("charcoal", PAINTED[1], 512).tone)).save(self.path("sphere.png"))
        self.path("meshes/ring.obj").write_text(_ring(self.side(50, 12, 1), source))
        self.path("survey.csv").write_text(_survey(self.count(1000), source))
        pystitch.write(_spiral(self.count(10_000)), str(self.path("spiral.dst")))
        return self


def _photograph(picture, size, source):
    """Turned a little, enlarged and given a sensor's noise."""
    turned = np.asarray(Image.fromarray(np.pad(to_bytes(picture), ((0, 0), (144, 144), (0, 0)), "edge")).resize(size))
    noise = np.random.default_rng(source.getrandbits(32)).integers(-4, 5, turned.shape, np.int16)
    noisy = Image.fromarray((turned + noise).clip(0, 255).astype(np.uint8))
    return noisy.rotate(source.uniform(-4, 4), Image.Resampling.BILINEAR, fillcolor=noisy.getpixel((2, 2)))


def _blob(size, source, reach):
    x, y = (side * (0.5 + source.uniform(-1, 1) * (0.36 - reach)) for side in size)
    lobes, angles = source.randint(3, 8), np.linspace(0, 2 * np.pi, 200)
    radii = reach * size[1] * (1 + 0.2 * np.sin(lobes * angles + source.random()))
    return list(zip(x + radii * np.cos(angles), y + radii * np.sin(angles), strict=True))


def _logo(size, source):
    logo = Image.new("RGBA", size)
    pen, font = ImageDraw.Draw(logo), ImageFont.load_default(size[1] // 6)
    for number, reach in enumerate((0.34, 0.2, 0.16, 0.12, 0.1, 0.08, 0.06, 0.05)):
        pen.polygon(_blob(size, source, reach), INKS[number % len(INKS)])
    pen.text((size[0] / 2, size[1] / 2), "Quay 58", "white", font, "mm", stroke_width=size[1] // 200)
    return logo


def _sketch(size, source):
    sketch = Image.new("L", size, "white")
    for reach in (0.33, 0.12, 0.07):
        ImageDraw.Draw(sketch).line(_blob(size, source, reach), "black", max(2, size[1] // 150), "curve")
    return sketch


def _ring(count, source):
    """A knobbly torus of 2 × count² triangles."""
    around, across = (angles.ravel() for angles in np.indices((count, count)) * 2 * np.pi / count)
    tube = 0.4 + 0.08 * np.sin(source.randint(4, 8) * around)
    radius = 1 + tube * np.cos(across)
    points = np.column_stack([radius * np.cos(around), radius * np.sin(around), tube * np.sin(across)])
    grid = np.arange(count**2).reshape(count, count) + 1
    faces = np.stack([np.roll(grid, shift, (0, 1)).ravel() for shift in ((0, 0), (1, 0), (1, 1), (0, 1))], axis=1)
    return "\n".join(" ".join([kind, *map(str, row)]) for kind, rows in (("v", points), ("f", faces)) for row in rows)


def _survey(rows, source):
    styles = [f"Style {letter}" for letter in "ABCDEFGHIJKL"]
    answers = (
        f"{row // 20},Design {row // 2 % 10},{('no', 'yes')[row % 2]},{','.join(source.sample(styles, 3))}"
        for row in range(rows)
    )
    return "\n".join(["customer,design,preview,first,second,third", *answers])


def _spiral(stitches):
    """Stitches of about 3 mm within 120 mm."""
    pattern, share = pystitch.EmbPattern(), np.sqrt(np.linspace(0, 1, stitches))
    points = 600 * share * np.exp(0.1j * stitches * share)
    for ink, run in zip(INKS, np.array_split(points, len(INKS)), strict=True):
        pattern.add_block([(point.real, point.imag) for point in run], ink)
    return pattern
