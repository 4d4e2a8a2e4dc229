"""The picture steps, beside straightforward numpy and scikit-image versions where there are any.

Each figure is the median of several runs in which the two take turns.
"""

import statistics
import timeit
import warnings

import numpy as np
from sheen.imaging.color import color_correct
from sheen.imaging.design import prepare_design
from sheen.imaging.flatten import flatten
from sheen.imaging.geometry import resize
from sheen.imaging.reference import prepare_reference
from sheen.imaging.samples import sample_design, sample_reference
from sheen.metrics.hfrd import hfrd
from skimage.color import lab2rgb, rgb2lab

ROUNDS = 7


def plain_color_correct(picture, design):
    return lab2rgb(np.dstack([rgb2lab(picture)[..., :1], rgb2lab(design)[..., 1:]]))


def plain_ratio(picture):
    high = np.hypot(*(np.indices((256, 256)) - 128)) > 0.3 * 256
    patches = [patch for row in np.split(picture, 4) for patch in np.split(row, 4, axis=1)]
    kept = [patch for patch in patches if (patch >= 240 / 255).all(axis=2).mean() <= 0.5]
    spectra = [np.abs(np.fft.fftshift(np.fft.fft2(patch @ [0.299, 0.587, 0.114]))) for patch in kept]
    return np.mean([spectrum[high].sum() / spectrum.sum() for spectrum in spectra])


def report(name, *jobs):
    rounds = [[timeit.timeit(job, number=1) for job in jobs] for _ in range(ROUNDS)]
    ours, *plain = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"{name:32}{ours:7.1f} ms", *(f"  plain {other:6.1f} ms  {other / ours:.1f}x" for other in plain))


def main():
    warnings.filterwarnings("ignore", "Conversion from CIE-LAB")
    photo, design = sample_reference(1024), sample_design(1024)
    large_photo, large_design = resize(photo, (3464, 3464)), sample_design(3464)
    report("Color Correct, 1024 px", lambda: color_correct(photo, design), lambda: plain_color_correct(photo, design))
    report("HFRD, 1024 px", lambda: hfrd(photo, design), lambda: abs(plain_ratio(photo) - plain_ratio(design)))
    for size, embroidery, logo in (("1024 px", photo, design), ("12 MP", large_photo, large_design)):
        report(f"Prepare Design, {size}", lambda logo=logo: prepare_design(logo))
        report(f"Prepare Reference, {size}", lambda embroidery=embroidery: prepare_reference(embroidery))
        report(f"Flatten, {size}", lambda embroidery=embroidery: flatten(embroidery))


if __name__ == "__main__":
    main()
