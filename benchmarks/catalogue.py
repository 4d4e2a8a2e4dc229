"""A catalogue's pairs a second: python benchmarks/catalogue.py LOGO_FOLDER PHOTO...

`sheen catalogue` starts afresh and saves its pages. Version 0.1.0 has no such command, so it gets the work of its
catalogue template's nodes in this process, without the sheet, on every fourth logo. Both draw previews of 480 px.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from released import released
from sheen.imaging.files import read_picture

SIDE = 480

folder, *photos = sys.argv[1:]
logos = sorted(Path(folder).glob("*.png"))
design, material, render = map(released, ("imaging.design", "preview.material", "preview.render"))
prepare_reference = released("imaging.reference").prepare_reference

start = time.perf_counter()
references = [prepare_reference(*read_picture(photo)) for photo in photos]
for logo in logos[::4]:
    picture, foreground = design.prepare_design(*read_picture(logo), design.DesignConfig(SIDE))
    for reference in references:
        learned = material.learn_material(*reference)
        render.instant_preview(learned, picture, 1 - foreground, render.PreviewConfig(size=SIDE))
before = len(logos[::4]) * len(photos) / (time.perf_counter() - start)

with tempfile.TemporaryDirectory() as output:
    start = time.perf_counter()
    command = ["catalogue", "--photos", *photos, "--logos", folder, "--cell-size", str(SIDE), "-o", output]
    subprocess.run([sys.executable, "-m", "sheen", *command], check=True, capture_output=True)
    now = len(logos) * len(photos) / (time.perf_counter() - start)
print(f"{len(logos)} logos × {len(photos)} photos: {now:.2f} pairs a second, {now / before:.1f}× 0.1.0's {before:.2f}")
