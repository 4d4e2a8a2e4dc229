"""What the commands share."""

import argparse
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from ..support import settings
from ..support.errors import SheenError
from ..support.files import check_writable
from ..support.progress import Progress, Status

Config = TypeVar("Config")

OUTPUT_FOLDER = Path("sheen-output")


def add_config(parser: Any, config: Any, help_texts: Mapping[str, str]) -> None:
    """One option, with the dataclass's default, for each field of `config` that has a help text."""
    for name, text in help_texts.items():
        default = getattr(config, name)
        kind = {"action": argparse.BooleanOptionalAction} if isinstance(default, bool) else {"type": type(default)}
        described = text if default == "" else f"{text} Default: {default}"
        parser.add_argument(f"--{name.replace('_', '-')}", default=default, help=described, **kind)


def read_config(config: type[Config], options: argparse.Namespace) -> Config:
    return settings.read_config(config, vars(options))


def check_output(output: Path, *inputs: Path | None) -> None:
    """Before the work, for a file that -o names."""
    check_writable(output.parent)
    if output.resolve() in [path.resolve() for path in inputs if path]:
        raise SheenError(f"The output {output} would replace one of the inputs.")


def terminal_progress(interrupted: Callable[[], bool] = lambda: False) -> Progress:
    """One line that rewrites itself on a terminal; a line every ten seconds in a log."""
    live = sys.stderr.isatty()
    last = -float("inf")

    def report(status: Status) -> None:
        nonlocal last
        if interrupted():
            raise KeyboardInterrupt
        finished = status.fraction >= 1
        if status.is_notice:
            print(f"{status}.", file=sys.stderr)
        elif finished or time.monotonic() - last >= (0.2 if live else 10):
            last = time.monotonic()
            print(
                f"{status.fraction:4.0%} {status!s:<64}", end="\r" if live and not finished else "\n", file=sys.stderr
            )

    return Progress(report)


@contextmanager
def patient_progress() -> Iterator[Progress]:
    """Ctrl+C stops the job when it next reports, where it can save its state. A second one stops it at once."""
    asked = threading.Event()

    def ask(*_: object) -> None:
        asked.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        print("\nStopping after this step. Press Ctrl+C again to stop at once.", file=sys.stderr)

    with ExitStack() as undo:
        is_ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler  # a background job ignores it
        if is_ours and threading.current_thread() is threading.main_thread():
            undo.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, ask))
        yield terminal_progress(asked.is_set)
    if asked.is_set():
        raise KeyboardInterrupt
