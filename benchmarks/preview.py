"""Instant Preview's time beside version 0.1.0, and how true its colours are.

python benchmarks/preview.py [--photos FILE ...] [--designs FILE ...] [--colors]
"""

import argparse
import time
from pathlib import Path

import numpy as np
from released import released
from scipy import ndimage
from sheen.imaging.files import read_picture
from sheen.imaging.reference import prepare_reference
from sheen.imaging.samples import sample_design, sample_reference
from sheen.preview import material, render
from skimage.color import deltaE_ciede2000, rgb2lab


def timed(job, *arguments):
    start = time.perf_counter()
    return job(*arguments), time.perf_counter() - start


def compare_times(photos, designs):
    """Each design at 1024 px with a photo of its turn: reading the photo, and then sewing the design."""
    versions = {
        "now": (prepare_reference, material, render),
        "0.1.0": (
            released("imaging.reference").prepare_reference,
            *map(released, ("preview.material", "preview.render")),
        ),
    }
    pairs = [(photos[turn % len(photos)], design) for turn, design in enumerate(designs)]
    seconds = {name: [] for name in versions}
    for photo, design in [pairs[0], *pairs]:  # the first round warms up
        for name, (prepare, materials, renderer) in versions.items():
            reference, finding = timed(prepare, *photo)
            learned, learning = timed(materials.learn_material, *reference)
            _, sewing = timed(renderer.instant_preview, learned, *design, renderer.PreviewConfig(size=1024))
            seconds[name].append((finding + learning + sewing, sewing))
    now, before = (np.array(own[1:]) for own in seconds.values())
    for label, own in (("0.1.0", before[:, 0]), ("A first preview", now[:, 0]), ("A further design", now[:, 1])):
        ratio = np.median(own / before[:, 0])
        print(
            f"{label:18}{np.median(own):5.2f} s ({own.min():.2f}–{own.max():.2f}), {ratio:.2f} of 0.1.0's first preview"
        )
    print(f"0.1.0's further design from Python, where the caller keeps the material: {np.median(before[:, 1]):.2f} s")


def flat_regions(design, transparency):
    """Connected areas of one exact colour, 6 px in from their outlines, of at least 400 px."""
    keys = np.where(transparency > 0, -1, np.rint(design * 255) @ (65536, 256, 1))
    labels, _ = ndimage.label((ndimage.maximum_filter(keys, 13) == ndimage.minimum_filter(keys, 13)) & (keys >= 0))
    return [pixels for number, pixels in ndimage.value_indices(labels).items() if number and len(pixels[0]) >= 400]


def colour_errors(materials, design, transparency):
    transparency = np.pad(0 * design[..., 0] if transparency is None else transparency, 40, constant_values=1)
    design, config = np.pad(design, [(40, 40), (40, 40), (0, 0)]), render.PreviewConfig(size=max(transparency.shape))
    regions = flat_regions(design, transparency)
    for own in materials:
        picture = render.instant_preview(own, design, transparency, config)[0]
        for pixels in regions:
            yield deltaE_ciede2000(rgb2lab(picture[pixels]).mean(axis=0, dtype=float), rgb2lab(design[pixels][0]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--photos", type=Path, nargs="+", default=[], help="Default: the sample")
    parser.add_argument("--designs", type=Path, nargs="+", default=[], help="Default: the sample")
    parser.add_argument("--colors", action="store_true", help="Judge colours, in rows of thread, instead of timing.")
    options = parser.parse_args()
    photos = list(map(read_picture, options.photos)) or [(sample_reference(), None)]
    designs = list(map(read_picture, options.designs)) or [(sample_design(), None)]
    if options.colors:
        materials = [material.material_of(*photo, fill="thread") for photo in photos]
        errors = [error for design in designs for error in colour_errors(materials, *design)]
        print(
            f"{len(errors)} regions: ΔE2000 median, 95th percentile, worst",
            np.percentile(errors, (50, 95, 100)).round(1),
        )
    else:
        compare_times(photos, designs)


if __name__ == "__main__":
    main()
