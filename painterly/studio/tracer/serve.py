"""Answers pickled requests on standard input until that closes."""

import os
import pickle
import sys
from functools import lru_cache
from typing import Any

from .meshes import read_mesh

_read = lru_cache(maxsize=1)(read_mesh)


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Mitsuba logs to standard output
    while True:  # ends by EOFError when the parent is gone
        pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), replies)
        replies.flush()


def _answer(path: str, shot: dict[str, Any] | None) -> tuple[str, Any]:
    try:
        mesh = _read(path)
        if shot is None:
            return "done", None
        from .scene import trace

        return "done", trace(mesh, **shot)
    except ImportError as error:
        return "missing", str(error)
    except Exception as error:
        return "failed", getattr(error, "strerror", None) or str(error) or type(error).__name__
