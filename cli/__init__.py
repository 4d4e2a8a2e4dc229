"""The `sheen` command. Each module of this package that has `register` adds its commands."""

import argparse
import gc
import importlib
import io
import pkgutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from ..support.errors import SheenError
from .options import Commands


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every letter of a name
        sys.stdout.reconfigure(errors="replace")
    parser = argparse.ArgumentParser(prog="sheen", description="Embroidery styles from one photo, and more.")
    parser.add_argument("--version", action=_Version, nargs=0, help="Print the version.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    with _never_collected() if arguments is None else nullcontext():  # a caller's process is left as it is
        arguments = sys.argv[1:] if arguments is None else arguments
        _register(commands, arguments[0] if arguments else "")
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


def _register(commands: Commands, command: str) -> None:
    """The command's own module first, and no other once it is found: several of them import PyTorch."""
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    for name in sorted(names, key=lambda name: name != command.replace("-", "_")):
        if register := getattr(importlib.import_module(f".{name}", __name__), "register", None):
            register(commands)
        if command in commands.choices:
            break


@contextmanager
def _never_collected() -> Iterator[None]:
    """Imports make objects that last. Searching them for garbage, then and at exit, adds half to PyTorch's time."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()
