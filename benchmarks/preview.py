"""Instant Preview: time and memory at two sizes and, given folders, colour and texture on every pair.

python benchmarks/preview.py [--photos FOLDER [--designs FOLDER]]
"""

import argparse
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from scipy import ndimage
from sheen.imaging.files import read_picture
from sheen.imaging.reference import prepare_reference
from sheen.imaging.samples import sample_design, sample_reference
from sheen.preview.material import learn_material
from sheen.preview.render import instant_preview
from skimage.color import deltaE_ciede2000, rgb2lab

SIDES = 1024, 3238  # ten times the pixels


def measure(photo, design):
    """Seconds from the raw photo to the picture, and the whole process's peak memory in GB."""
    process, done, peaks = psutil.Process(), threading.Event(), []

    def watch():
        while not done.wait(0.01):
            peaks.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    instant_preview(learn_material(*prepare_reference(*photo)), design)
    done.set()
    return f"{time.perf_counter() - start:5.2f} s {max(peaks) / 1e9:5.2f} GB"


def flat_regions(design, transparency):
    """Connected areas of one exact colour, 3 px in from their outlines, of at least 200 px."""
    keys = np.where(transparency is not None and transparency > 0, -1, np.rint(design * 255) @ (65536, 256, 1))
    labels, _ = ndimage.label((ndimage.maximum_filter(keys, 7) == ndimage.minimum_filter(keys, 7)) & (keys >= 0))
    return [pixels for number, pixels in ndimage.value_indices(labels).items() if number and len(pixels[0]) >= 200]


def judge(materials, path):
    design, transparency = read_picture(path)
    regions, figures = flat_regions(design, transparency), []
    for material in materials:
        picture, cover = instant_preview(material, design, transparency)
        for pixels in regions:
            if cover[pixels].mean() > 0.5:
                lab = rgb2lab(picture[pixels]).astype(float)
                figures.append((deltaE_ciede2000(lab.mean(axis=0), rgb2lab(design[pixels][0])), lab[:, 0].std()))
    errors, textures = np.transpose(figures)
    return f"{len(figures):4} regions, worst ΔE2000 {errors.max():.2f}, least deviation of L* {textures.min():.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, help="A folder of JPEG photos of embroidery.")
    parser.add_argument("--designs", type=Path, help="A folder of PNG designs: judge colours instead of timing.")
    options = parser.parse_args()
    photos = {"sample": (sample_reference(), None)}
    photos |= {path.stem: read_picture(path) for path in sorted(options.photos.glob("*.jpg"))} if options.photos else {}
    if options.designs:
        materials = [learn_material(*prepare_reference(*photo)) for photo in photos.values()]
        for path in sorted(options.designs.glob("*.png")):
            print(f"{path.stem:26}{judge(materials, path)}", flush=True)
        return
    for name, side in [*((name, SIDES[0]) for name in photos), ("sample", SIDES[1])]:
        print(f"{name:26}{side:5} px {measure(photos[name], sample_design(side))}", flush=True)


if __name__ == "__main__":
    main()
