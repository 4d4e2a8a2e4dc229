"""The `sheen` command. Only the chosen command's module is imported: several of them import PyTorch."""

import argparse
import gc
import importlib
import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from ..support.errors import SheenError

COMMANDS = {
    "demo": "Make sample pictures, with no model and no download.",
    "embroider": "Show a design in the embroidery of a photo.",
    "stitch": "Turn a design into machine files and a proof, or draw a machine file.",
    "mockup": "Put embroidery on a photo of a shirt, cap or bag, at true size.",
    "catalogue": "Preview every logo in every photo's style, as labelled pages.",
    "paint": "Paint clip art, a sketch or a mesh in a medium and gloss, with no model.",
    "train": "Learn a style from a photo of embroidery.",
    "score": "Score results with the papers' metrics, as CSV and a picture.",
    "tally": "Score a survey of customers' rankings.",
    "prompts": "Print one of EmoLoRA's prompt lists.",
    "spheres": "Export the four reference spheres for an artist to paint.",
    "dataset": "Make captioned paintings of meshes, to train a ControlNet on.",
    "train-controlnet": "Train a painting ControlNet for SDXL.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every letter of a name
        sys.stdout.reconfigure(errors="replace")
    parser = argparse.ArgumentParser(prog="sheen", description="Embroidery styles from one photo, and more.")
    parser.add_argument("--version", action=_Version, nargs=0, help="Print the version.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    with _never_collected() if arguments is None else nullcontext():  # a caller's process is left as it is
        arguments = sys.argv[1:] if arguments is None else arguments
        for name, about in COMMANDS.items():
            own = commands.add_parser(name, help=about, description=about)
            if name in arguments[:1]:
                importlib.import_module(f".{name.replace('-', '_')}", __name__).register(own)
    options = parser.parse_args(arguments)
    try:
        options.run(options)
    except SheenError as error:
        print(f"sheen: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("sheen: cancelled.", file=sys.stderr)
        return 130
    return 0


class _Version(argparse.Action):
    """Looks the version up only when asked, which spares every other command the import."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(importlib.import_module("importlib.metadata").version("sheen-nodes"))
        parser.exit()


@contextmanager
def _never_collected() -> Iterator[None]:
    """Imports make objects that last. Searching them for garbage, then and at exit, adds half to PyTorch's time."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()
