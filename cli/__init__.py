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
    for module in pkgutil.iter_modules(__path__):
        if register := getattr(importlib.import_module(f".{module.name}", __name__), "register", None):
            register(commands)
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
