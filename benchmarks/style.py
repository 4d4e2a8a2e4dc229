"""How well a photo's style is read, and whether previews look like their own photo, beside version 0.1.0.

python benchmarks/style.py FOLDER [--designs LOGO ...] [--sheet OUT.png]

FOLDER has photos and a labels.csv with the columns file, fill and outline. A fill that is none of the nine means no
embroidery, and an outline that is none of the three is not counted.
"""

import argparse
import csv
from collections import Counter
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
import timm
import torch
from released import released
from sheen.embroidery.style import FILLS, OUTLINES
from sheen.imaging.files import read_picture, write_picture
from sheen.imaging.filters import grey
from sheen.imaging.geometry import fit_long_side, stretch
from sheen.imaging.masks import bounds
from sheen.imaging.reference import prepare_reference
from sheen.imaging.samples import sample_design
from sheen.plots.sheet import Cell, draw_grid
from sheen.preview.material import learn_material
from sheen.preview.render import instant_preview
from sheen.preview.traits import read_traits
from sheen.support.errors import SheenError

GROUP = 20
NETWORK, PIECE_SIDE = "resnet50.a1_in1k", 560


def read_styles(folder, rows):
    """Adds to each row what was read."""
    for row in rows:
        try:
            style = read_traits(*prepare_reference(*read_picture(folder / row["file"]))).style
            yield row | {"read_fill": style.fill, "read_outline": style.outline}
        except SheenError:
            yield row | {"read_fill": None, "read_outline": None}


def share(hits):
    return f"{sum(hits)} of {len(hits)} ({np.mean(hits):.0%})" if hits else "none"


def report_reading(rows):
    sewn = [row for row in rows if row["fill"] in FILLS]
    outlined = [row for row in sewn if row["outline"] in OUTLINES and row["fill"] != "lines"]
    print("Fill read rightly:", share([row["fill"] == row["read_fill"] for row in sewn]))
    for fill in FILLS:
        print(f"  {fill:10}", dict(Counter(row["read_fill"] for row in sewn if row["fill"] == fill).most_common()))
    print("Outline read rightly:", share([row["outline"] == row["read_outline"] for row in outlined]))
    print("Embroidery refused:", share([not row["read_fill"] for row in sewn]))
    print("Other pictures refused:", share([not row["read_fill"] for row in rows if row["fill"] not in FILLS]))


def texture(network, picture, mask):
    """The mean and deviation of each channel of three early stages, over the embroidery, in grey and at one size."""
    window = bounds(mask > 0.5)
    picture, mask = picture[window], mask[window]
    tone = fit_long_side(grey(picture), round(PIECE_SIDE * max(mask.shape) / mask.size**0.5))
    parts = []
    with torch.inference_mode():
        for maps in network(torch.from_numpy((tone - 0.45) / 0.226).expand(1, 3, -1, -1)):
            inside = stretch(mask, maps.shape[2:])
            values = maps[0][:, torch.from_numpy(inside >= 0.9 * inside.max())]
            parts += [
                torch.nn.functional.normalize(part, dim=0) for part in (values.mean(1), values.std(1, correction=0))
            ]
    return torch.cat(parts).numpy()


def nearest_own(previews, photos, centred):
    """Centring takes out what all previews share, such as the design, and what all photos share."""
    previews, photos = (side - centred * side.mean(axis=0) for side in (np.array(previews), np.array(photos)))
    return list((previews @ (photos.T / np.linalg.norm(photos, axis=1))).argmax(axis=1) == np.arange(len(photos)))


def compare_looks(folder, rows, designs, groups, sheet):
    """In groups of GROUP photos that take the nine fills in turn."""
    by_fill = [[row for row in rows if row["fill"] == fill and row["read_fill"]] for fill in FILLS]
    chosen = [row for row in chain(*zip_longest(*(own[::-1] for own in by_fill))) if row]
    network = timm.create_model(NETWORK, pretrained=True, features_only=True, out_indices=(0, 1, 2)).eval()
    old, hits, cells = (released("preview.material"), released("preview.render")), {}, []
    for start in range(0, min(groups, len(chosen) // GROUP) * GROUP, GROUP):
        photos, previews = [], {}
        for row in chosen[start : start + GROUP]:
            reference = prepare_reference(*read_picture(folder / row["file"]))
            photos.append(texture(network, *reference))
            material, earlier = learn_material(*reference), _released_material(old[0], reference)
            for number, design in enumerate(designs):
                now = instant_preview(material, *design)
                before = old[1].instant_preview(earlier, *design, old[1].PreviewConfig(size=1024))
                for name, result in (("now", now), ("0.1.0", before)):
                    previews.setdefault((name, number), []).append(texture(network, *result))
            cells += [Cell(reference[0], row["file"]), Cell(now[0], material.style.fill)]
        for (name, _), features in previews.items():
            for centred in (False, True):
                hits.setdefault((name, centred), []).extend(nearest_own(features, photos, centred))
    for (name, centred), own in hits.items():
        print(f"Nearest to its own photo of {GROUP}, {name}{', centred' * centred}:", share(own))
    if sheet:
        write_picture(sheet, draw_grid(cells[: 2 * GROUP], 8, 384))


def _released_material(module, reference):
    """Where 0.1.0 refuses a photo, it gets the sample's stitches."""
    try:
        return module.learn_material(*reference)
    except released("support.errors").SheenError:
        return module.learn_material(*prepare_reference(released("imaging.samples").sample_reference()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--designs", type=Path, nargs="+", default=[], help="Default: the sample logo")
    parser.add_argument("--groups", type=int, default=2)
    parser.add_argument("--sheet", type=Path, help="Save the first group's photos beside their previews.")
    options = parser.parse_args()
    labels = csv.DictReader((options.folder / "labels.csv").read_text(encoding="utf-8").splitlines())
    report_reading(rows := list(read_styles(options.folder, labels)))
    designs = list(map(read_picture, options.designs)) or [(sample_design(), None)]
    compare_looks(options.folder, rows, designs, options.groups, options.sheet)


if __name__ == "__main__":
    main()
