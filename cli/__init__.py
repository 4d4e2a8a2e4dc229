"""The `sheen` command. Each module of this package that has `register` adds its commands."""

import argparse
import importlib
import pkgutil
import sys
from collections.abc import Sequence

from ..support.errors import SheenError


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="sheen", description="Embroidery styles from one photo, and more.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    arguments = sys.argv[1:] if arguments is None else arguments
    command = arguments[0] if arguments else ""
    # The command's own module first, and no other once it is found: several of them import PyTorch.
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    for name in sorted(names, key=lambda name: name != command.replace("-", "_")):
        if register := getattr(importlib.import_module(f".{name}", __name__), "register", None):
            register(commands)
        if command in commands.choices:
            break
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
