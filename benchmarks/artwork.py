"""How truly logos are recovered from pixels: python benchmarks/artwork.py FOLDER [--released]

FOLDER holds SVG files in at most nine flat colours. Each is saved four ways, at four sizes, and read back with the
default settings. The truth is the SVG drawn without soft edges. This needs `pip install vtracer`.
"""

import argparse
import io
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import resvg_py
import vtracer
from PIL import Image
from released import released
from scipy.optimize import linear_sum_assignment
from sheen.embroidery.artwork import reader
from sheen.embroidery.machine.threads import colour_gaps
from sheen.embroidery.shapes import rings, to_pairs
from skimage.morphology import skeletonize

SIZES = (128, 256, 512, 1024)
FORMS = ("PNG", "JPEG", "WEBP", "clear")
QUALITIES = (75, 80, 85, 90)
TRUTH = 2048
SAME, WRONG = 5, 10  # in CIEDE2000: a colour of the palette is found; a place is wrongly coloured
LEAST_SHARE, LEAST_PIXELS = 1e-3, 16  # a colour with less may be left out
CLEAR = 1 << 24


def render(svg, side, **options):
    png = resvg_py.svg_to_bytes(svg, width=side, height=side, dpi=96, skip_system_fonts=True, **options)
    return Image.open(io.BytesIO(png)).convert("RGBA")


def crisp(svg, is_opaque):
    """Each pixel's colour as a number, or CLEAR."""
    pixels = np.asarray(render(svg, TRUTH, shape_rendering="crisp_edges"), np.int32)
    return np.where(pixels[..., 3] > 127, pixels[..., :3] @ [65536, 256, 1], 0xFFFFFF if is_opaque else CLEAR)


def to_rgb(numbers):
    return np.asarray(numbers)[:, None] >> [16, 8, 0] & 255


def gaps(first, second):
    """Between colours as numbers. Clear is like nothing else."""
    first, second = np.asarray(first), np.asarray(second)
    return np.where((first[:, None] == CLEAR) == (second == CLEAR), colour_gaps(to_rgb(first), to_rgb(second)), 100)


def saved(svg, form, size, quality):
    image, file = render(svg, size, background=None if form == "clear" else "white"), io.BytesIO()
    image = image if form == "clear" else image.convert("RGB")
    image.save(file, "PNG" if form == "clear" else form, quality=quality)
    return Image.open(file).convert("RGBA")


def as_svg(artwork, size):
    """The shapes that get sewn, each over the last, in the design's colours."""
    rows, columns = artwork.window
    low, high = getattr(artwork, "corners", (complex(columns.start, rows.start), complex(columns.stop, rows.stop)))
    height, width = artwork.labels.shape
    scale = f"{(high - low).real / width} {(high - low).imag / height}"
    paths = ""
    for thread, area in zip(artwork.threads, artwork.covers, strict=False):
        colour = next(match.rgb for match in artwork.matches if match.thread == thread)
        steps = " ".join("M" + " ".join(map(str, to_pairs(ring).round(2).ravel())) + "Z" for ring in rings(area))
        paths += f'<path fill="rgb{colour}" fill-rule="evenodd" d="{steps}"/>'
    group = f'<g transform="translate({low.real} {low.imag}) scale({scale})">{paths}</g>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="{size}" height="{size}">{group}</svg>'


def by_sheen(read_artwork, thread, image):
    pixels = np.asarray(image, np.float32) / 255
    given = pixels[..., :3].copy(), 1 - pixels[..., 3]
    colours = [match.rgb for match in read_artwork(*given).matches]
    # With a spool for each colour, the chart plays no part.
    artwork = read_artwork(*given, chart=[thread(colour) for colour in colours])
    return as_svg(artwork, image.width), np.array(colours) @ [65536, 256, 1]


def by_vtracer(image):
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    return vtracer.convert_raw_image_to_svg(file.getvalue(), "png"), None


def thin_lines(region, pixel):
    """The middle lines, six pixels or longer, of the stretches that are one to three pixels wide."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3 * pixel + 1,) * 2)
    thin = cv2.morphologyEx(region, cv2.MORPH_TOPHAT, disc)
    middles = skeletonize(thin > 0) & (cv2.distanceTransform(region, cv2.DIST_L2, 5) >= pixel / 2 + 0.5)
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(middles.astype(np.uint8))
    return np.nonzero(middles & (stats[:, 4] >= 6 * pixel)[numbers])


class Truth:
    def __init__(self, svg, size, is_opaque):
        self.is_opaque, self.pixel = is_opaque, TRUTH // size
        self.colours, self.labels = indexed(crisp(svg, is_opaque))
        areas, self.ground = np.bincount(self.labels.ravel()), 0xFFFFFF if is_opaque else CLEAR
        self.area = areas[self.colours != self.ground].sum()
        self.needed = areas >= max(LEAST_SHARE * self.area, LEAST_PIXELS * self.pixel**2)
        self.lines = [thin_lines((self.labels == index).view(np.uint8), self.pixel) for index in range(len(areas))]

    def palette_faults(self, found):
        """How many colours are lost, and how many invented."""
        near = gaps(self.colours, found := np.append(found, self.ground)) <= SAME
        near, lost = near[:, :-1], self.needed & ~near.any(axis=1)
        return int(lost.sum()), int(len(found) - 1 - near[linear_sum_assignment(near, maximize=True)].sum())

    def judge(self, svg, palette):
        colours, labels = indexed(crisp(svg, self.is_opaque))
        right, reach = gaps(self.colours, colours) <= WRONG, np.array([-1, -0.5, 0, 0.5, 1]) * self.pixel
        kept = 0
        for index, (rows, columns) in enumerate(self.lines):
            down, across = ((at[:, None] + reach).astype(int).clip(0, TRUTH - 1) for at in (rows, columns))
            kept += right[index][labels[down[:, :, None], across[:, None]]].any(axis=(1, 2)).sum()
        return {
            "wrong": (~right[self.labels, labels]).sum() / self.area,
            "kept": kept / self.pixel,
            "lines": sum(len(rows) for rows, _ in self.lines) / self.pixel,
            "faults": (np.nan,) * 2 if palette is None else self.palette_faults(palette),
        }


def indexed(numbers):
    colours = np.unique(numbers[:, 1:][numbers[:, 1:] != numbers[:, :-1]].tolist() + numbers[:, 0].tolist())
    return colours, np.searchsorted(colours, numbers).astype(np.uint16)


def cases(path):
    """The SVG on a square with a margin, and each form with its size and quality."""
    svg = path.read_text().replace("<svg", '<svg x="4" y="4" width="92" height="92"', 1)
    svg, turn = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">{svg}</svg>',
        zlib.crc32(path.read_bytes()),
    )
    return [(svg, form, SIZES[(turn + step) % 4], QUALITIES[turn // 4 % 4]) for step, form in enumerate(FORMS)]


def measure(path, with_released):
    readers = {"Sheen": partial(by_sheen, reader.read_artwork, reader.Thread), "vtracer": by_vtracer}
    if with_released:
        old = released("fabrication.artwork")
        readers["0.1.0"] = partial(by_sheen, old.read_artwork, old.Thread)
    results = []
    for svg, form, size, quality in cases(path):
        truth, image = Truth(svg, size, form != "clear"), saved(svg, form, size, quality)
        results += [{"by": by, "form": form, "size": size, **truth.judge(*read(image))} for by, read in readers.items()]
    return results


def report(results):
    print("| reader | pictures | true palette | thin lines kept | wrongly coloured |\n|---|---|---|---|---|")
    for by in dict.fromkeys(result["by"] for result in results):
        for group in ("all", *FORMS, *SIZES):
            own = [row for row in results if row["by"] == by and group in ("all", row["form"], row["size"])]
            faults, kept, lines, wrong = (
                np.array([row[key] for row in own]) for key in ("faults", "kept", "lines", "wrong")
            )
            palette = "" if np.isnan(faults).any() else f"{(faults.sum(axis=1) == 0).mean():.1%}"
            print(f"| {by} | {group} ({len(own)}) | {palette} | {kept.sum() / lines.sum():.1%} | {wrong.mean():.2%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--released", action="store_true", help="Measure 0.1.0 too.")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        found = pool.map(partial(measure, with_released=options.released), sorted(options.folder.glob("*.svg")))
        report([result for results in found for result in results])
