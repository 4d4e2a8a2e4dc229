"""Distinct syntheses a second from the dataset factory, beside ebsynth's, and memory after each shard.

python benchmarks/dataset.py MESH [--ebsynth BINARY] [--size 512] [--lights 1]
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from sheen.imaging.files import write_picture
from sheen.painterly.dataset.factory import make_dataset
from sheen.painterly.dataset.plan import DatasetConfig
from sheen.painterly.media.exemplar import synthetic_exemplar
from sheen.painterly.media.stylize import light_guides
from sheen.painterly.media.tint import colorize, paint_color
from sheen.painterly.prompts import MEDIA
from sheen.painterly.studio.renderer import Shot, start_renderer
from sheen.painterly.studio.stage import ROUGHNESS
from sheen.support.progress import Progress

EBSYNTH_GUIDES = ("mask", "direct", "bounce", "highlight", "shade")


def factory_rate(options, folder):
    """All of it: starting the renderer, the estimate, rendering, painting, edges and files."""
    (folder / "meshes").mkdir()
    shutil.copy(options.mesh, folder / "meshes")
    process, memory = psutil.Process(), []
    watch = Progress(lambda _: memory.append(sum(p.memory_info().rss for p in (process, *process.children())) / 1e6))
    config, start = DatasetConfig(options.size, views=1, lights=options.lights), time.perf_counter()
    estimate = make_dataset(folder / "meshes", folder / "out", config, announce=print, progress=watch)
    seconds, shard = time.perf_counter() - start, len(MEDIA) * len(ROUGHNESS)
    disk = sum(path.stat().st_size for path in (folder / "out").rglob("*.*")) / 1e6
    print(f"factory: {estimate.train_pictures} pictures, {disk:.0f} MB, {seconds:.1f} s")
    print("MB of memory after each shard, with the renderer's:", [round(used) for used in memory[shard - 1 :: shard]])
    return shard * options.lights / seconds  # tints of one synthesis do not count


def ebsynth_rate(options, folder):
    """Its synthesis alone, at its defaults: the guides and the tinted exemplar are ready."""
    exemplar = synthetic_exemplar(MEDIA[0], 0.24, options.size)
    with start_renderer() as renderer:
        target = renderer.render(Shot(options.mesh, options.size), [0.24])
    write_picture(folder / "style.png", colorize(exemplar.tone, paint_color("red")))
    command = [options.ebsynth.resolve(), "-style", "style.png", "-output", "ebsynth.png"]
    for name in EBSYNTH_GUIDES:
        for side, passes in (("source", exemplar.passes), ("target", target)):
            write_picture(folder / f"{side}_{name}.png", light_guides(passes, 0.24)[name])
        command += ["-guide", f"source_{name}.png", f"target_{name}.png"]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    seconds = time.perf_counter() - start
    print(f"ebsynth: 1 picture, {seconds:.1f} s")
    return 1 / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mesh", type=Path)
    parser.add_argument("--ebsynth", type=Path, help="An ebsynth binary to compare with.")
    parser.add_argument("--size", type=int, default=512)
    parser.add_argument("--lights", type=int, default=1, help="The number of shards.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rate = factory_rate(options, Path(scratch))
        print(f"{rate:.2f} syntheses a second")
        if options.ebsynth:
            print(f"{rate / ebsynth_rate(options, Path(scratch)):.1f} times ebsynth's rate")


if __name__ == "__main__":
    main()
