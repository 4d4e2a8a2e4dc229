"""Run `sheen ARGS`, first installing what that command needs: python tools/run.py ARGS"""

import argparse
import re
import sys

from environment import call, install

# Copies of the package's lists, which cannot be imported before it is installed. A test keeps them equal.
MESHES = (".obj", ".ply", ".stl", ".glb")
METRICS = {
    "metrics": {"lpips", "gram", "clip", "fid", "kid", "embroidery", "appearance", "painting"},
    "dreamsim": {"dreamsim_style", "dreamsim_content", "artwork"},
}


def extras_for(arguments):
    command, *rest = arguments or [""]
    if {"-h", "--help"} & set(rest):
        return []
    if command in ("train", "train-controlnet") or (command == "embroider" and value_of(rest, "--checkpoint")):
        return ["diffusers"]
    if command == "dataset" or (command == "paint" and any(word.lower().endswith(MESHES) for word in rest)):
        return ["dataset"]
    if command == "score":
        named = set(re.findall(r"\w+", value_of(rest, "-m", "--metrics").lower().replace("-", "_")))
        return [extra for extra, names in METRICS.items() if named & names]
    return []


def value_of(arguments, *flags):
    """An option's value in any spelling that the command takes: joined, after =, or abbreviated."""
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument(*flags, dest="value", nargs="?", default="", const="")
    return parser.parse_known_args(arguments)[0].value


if __name__ == "__main__":
    install(extras_for(sys.argv[1:]))
    sys.exit(call("sheen", sys.argv[1:]))
