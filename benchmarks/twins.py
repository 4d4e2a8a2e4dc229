"""Whether one design reads the same in every format: python benchmarks/twins.py FOLDER

FOLDER holds files named DESIGN-PROGRAM.FORMAT, as the public repository EmbroidePy/samples does. A file agrees if its
size is within 1 mm of its design's median, and it has as many colour blocks. Exporters add stitches of their own, so
those are not compared.
"""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from sheen.embroidery.machine.reading import READABLE, read_machine_file
from sheen.support.errors import SheenError

designs, counts = defaultdict(dict), Counter()
for path in sorted(Path(sys.argv[1]).iterdir()):
    if path.suffix[1:].lower() in READABLE:
        try:
            pattern = read_machine_file(path)
            designs[re.split(r"[-.]", path.name.lower())[0]][path.name] = (*pattern.size, len(pattern.blocks))
        except SheenError as error:
            counts["refused"] += 1
            print(error)
for files in designs.values():
    usual = np.median(list(files.values()), axis=0)
    for name, found in files.items():
        agrees = (np.abs(found - usual) < 1).all()
        counts["agree" if agrees else "differ"] += 1
        if not agrees:
            print(f"{name}: {found}, where most have {usual}")
print(dict(counts))
