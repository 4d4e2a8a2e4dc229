"""Designs to sew, and measurements of machine files that owe nothing to the planner or its drawing."""

import io
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pystitch
from PIL import Image, ImageDraw
from sheen.embroidery.artwork.reader import read_artwork
from sheen.embroidery.machine.formats import encode

THREAD_MM = 0.4
RED, BLUE, BLACK, WHITE, YELLOW = "#ff0000", "#0b2f84", "#000000", "#ffffff", "#ffff17"


def design(*shapes, size=(400, 400), backdrop=(0, 0, 0, 0)):
    """A picture and its transparency from (ImageDraw method, points, options), with soft edges."""
    image = Image.new("RGBA", (3 * size[0], 3 * size[1]), backdrop)
    for method, points, options in shapes:
        scaled = options | ({"width": round(3 * options["width"])} if "width" in options else {})
        getattr(ImageDraw.Draw(image), method)([3 * value for value in points], **scaled)
    pixels = np.asarray(image.reduce(3), np.float32) / 255
    return pixels[..., :3].copy(), 1 - pixels[..., 3]


def artwork(*shapes, **options):
    return read_artwork(*design(*shapes, **options))


def box(*points, fill=RED):
    return "rectangle", points, {"fill": fill}


def disc(*points, fill=RED):
    return "ellipse", points, {"fill": fill}


def ring(*points, width, fill=RED):
    return "ellipse", points, {"outline": fill, "width": width}


def line(*points, width, fill=RED):
    return "line", points, {"fill": fill, "width": width}


@dataclass
class Sewn:
    """A machine file as pystitch reads it: for each colour, the runs of needle points in mm."""

    blocks: list
    untrimmed_jumps: int

    @classmethod
    def read(cls, content, file_format):
        blocks, untrimmed, trimmed = [[]], 0, True
        for x, y, command in getattr(pystitch, f"read_{file_format}")(io.BytesIO(content)).stitches:
            command &= pystitch.COMMAND_MASK
            if command == pystitch.STITCH:
                blocks[-1] += [[]] * trimmed
                blocks[-1][-1].append(complex(x, y) / 10)
            untrimmed += command == pystitch.JUMP and not trimmed
            blocks += [[]] * (command == pystitch.COLOR_CHANGE)
            trimmed = command != pystitch.STITCH and (trimmed or command != pystitch.JUMP)
        return cls([[np.array(run) for run in block] for block in blocks], untrimmed)

    @classmethod
    def of(cls, pattern, file_format="dst"):
        return cls.read(encode(pattern, file_format, "test"), file_format)

    @property
    def points(self):
        return np.concatenate([run for block in self.blocks for run in block])

    @property
    def lengths(self):
        return np.concatenate([np.abs(np.diff(run)) for block in self.blocks for run in block])

    @property
    def size(self):
        return np.ptp(self.points.real), np.ptp(self.points.imag)

    @property
    def centre(self):
        points = self.points
        return complex(points.real.min() + points.real.max(), points.imag.min() + points.imag.max()) / 2

    def visible(self, shape, width_mm):
        """The colour on top at each pixel of the artwork, or -1. A stitch is a band from one hole to the next."""
        image, scale = Image.new("L", (3 * shape[1], 3 * shape[0])), 3 * shape[1] / width_mm
        draw, middle = ImageDraw.Draw(image), complex(image.width - 1, image.height - 1) / 2
        for number, block in enumerate(self.blocks, 1):
            for start, end in (pair for run in block for pair in pairwise((run * scale + middle).tolist())):
                draw.line((start.real, start.imag, end.real, end.imag), number, round(THREAD_MM * scale))
        return np.asarray(image, int)[1::3, 1::3] - 1

    def overlaps(self, labels, width_mm):
        """Each colour's intersection over union with its region, and the stitches per cm² of covered cloth."""
        top = self.visible(labels.shape, width_mm)
        regions = [(top == index, labels == index) for index in range(labels.max() + 1)]
        covered_cm2 = (top >= 0).sum() * (width_mm / labels.shape[1]) ** 2 / 100
        return [(a & b).sum() / (a | b).sum() for a, b in regions], len(self.points) / covered_cm2
