"""Times of the mock-up and the tally, and the sequin measure beside OpenCV's Hough circles, on drawn pictures."""

import random
import time
from functools import partial

import cv2
import numpy as np
from scipy.spatial import cKDTree
from sheen.imaging.filters import blur, grey, to_bytes
from sheen.imaging.samples import sample_design, sample_garment, sample_reference
from sheen.imaging.samples.sequins import Disc, sew_discs
from sheen.metrics.survey.answers import parse_survey
from sheen.metrics.survey.tally import tally
from sheen.shop.mockup import mock_up
from sheen.shop.sequins import measure_sequins

SIDE = 1000  # 100 mm
SCENES = {"apart": 1.5, "touching": 1.0, "overlapping by a fifth": 0.8, "by a third, on grey": 2 / 3, "none": 0}


def timed(job):
    """The result and the best of three times."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return result, min(times)


def scene(spacing, cloth):
    """Rows of sequins and beads of 2.5 to 7 mm in random colours, slightly out of focus."""
    generator, discs, y = np.random.default_rng(7), [], 20.0
    while spacing and y < SIDE - 100:
        radius, bead = generator.uniform(12.5, 35), generator.random() < 0.3
        color = f"#{generator.integers(30, 256, 3, np.uint8).tobytes().hex()}"
        discs += [Disc(x, y + radius, radius, color, bead) for x in np.arange(50, SIDE - 50, 2 * radius * spacing)]
        y += 2 * radius * max(spacing, 1)
    return blur(sew_discs(cloth, discs, generator), 0.7), np.array([disc[:3] for disc in discs]).reshape(-1, 3)


def ours(picture):
    pieces = measure_sequins(picture, np.ones((SIDE, SIDE), np.float32)).pieces
    return [(10 * piece.x_mm + SIDE / 2, 10 * piece.y_mm + SIDE / 2, 5 * piece.diameter_mm) for piece in pieces]


def hough(picture, perfectness):
    limits = {"param1": 300, "param2": perfectness, "minRadius": 10, "maxRadius": 50}
    found = cv2.HoughCircles(to_bytes(grey(picture)), cv2.HOUGH_GRADIENT_ALT, 1.5, 15, **limits)
    return [] if found is None else found[0] + (0.5, 0.5, 0)


def sequins():
    stitches = sample_reference(SIDE)
    methods = {"Sheen": ours, **{f"Hough {p}": partial(hough, perfectness=p) for p in (0.9, 0.6)}}
    for name, spacing in SCENES.items():
        picture, truth = scene(spacing, np.full_like(stitches, 0.6) if "grey" in name else stitches)
        for method, find in methods.items():
            found, seconds = timed(partial(find, picture))
            misses = cKDTree(np.reshape(found, (-1, 3))).query(truth)[0]
            right = int((misses < 0.2 * truth[:, 2]).sum())
            print(f"{name:24}{method:10} {right} of {len(truth)}, {len(found) - right} false, {seconds:.2f} s")


def mockups():
    logo = sample_design()
    for side in (512, 1536, 4096):
        print(f"mock-up, {side} px: {timed(partial(mock_up, logo, sample_garment(side)))[1]:.2f} s")


def tallies():
    draw = random.Random(0)
    for count in (280, 100_000):
        rows = (f"{n // 14},{n % 7},{n // 7 % 2},{','.join(draw.sample('ABCDEFGH', 3))}" for n in range(count))
        text = "\n".join(["customer,design,preview,first,second,third", *rows])
        print(f"tally, {count} answers: {timed(lambda text=text: tally(parse_survey(text)))[1]:.3f} s")


if __name__ == "__main__":
    sequins()
    mockups()
    tallies()
