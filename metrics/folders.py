"""Finding the pictures in folders and pairing them by name."""

import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from PIL import Image

from ..imaging.files import MAX_PIXELS, PICTURE_SUFFIXES, read_picture
from ..support.errors import SheenError
from ..support.ordering import natural_order
from ..support.tables import read_text
from .catalog import Metric, needs
from .sources import Batch, Source

# HEIC is listed so that it is refused by name and not passed over.
_HOST_COUNTER = re.compile(r"_\d{5}_?$")


def folder_batch(
    metrics: Collection[Metric],
    pictures: Path,
    reference: Path | None = None,
    design: Path | None = None,
    prompts: Path | Sequence[str] = (),
    subset: bool = False,
) -> Batch:
    """Each path is a folder, paired by name, or one file for all. With `subset`, partners may be left over."""
    files, subset = list_files(pictures), subset or pictures.is_file()

    def partners(role: str, path: Path | None) -> list[Source]:
        return _sources(_pair(files, path, role, subset)) if path and needs(metrics, role) else []

    return Batch(
        _sources(files),
        partners("reference", reference),
        partners("design", design),
        _prompts(files, prompts, subset) if needs(metrics, "prompt") else [],
        _sources(list_files(reference)) if reference and needs(metrics, "reference_set") else [],
        pictures.resolve().name,
    )


def list_files(path: Path, suffixes: Collection[str] = PICTURE_SUFFIXES) -> list[Path]:
    """A folder's files in the order of a file manager (2 before 10), without hidden ones; or the one file."""
    try:
        found = [path] if path.is_file() else [file for file in path.iterdir() if _wanted(file, suffixes)]
    except OSError as error:
        raise SheenError(f"Cannot read {path}: {error.strerror or error}.") from error
    if not found:
        raise SheenError(f"{path} holds no file ending in {', '.join(sorted(suffixes))}. Subfolders are not searched.")
    return sorted(found, key=lambda file: (natural_order(_key(file)), file.name))


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _wanted(file: Path, suffixes: Collection[str]) -> bool:
    return file.suffix.lower() in suffixes and not file.name.startswith(".") and file.is_file()


def _key(file: Path) -> str:
    return unicodedata.normalize("NFC", file.stem).casefold()  # macOS stores accents apart from their letters


def _pair(
    files: Sequence[Path], path: Path, role: str, subset: bool, suffixes: Collection[str] = PICTURE_SUFFIXES
) -> list[Path]:
    candidates = list_files(path, suffixes)
    if path.is_file():
        return candidates * len(files)
    named = defaultdict(list)
    for candidate in candidates:
        named[_key(candidate)].append(candidate)
    matches = [named.get(_key(file)) or named.get(_HOST_COUNTER.sub("", _key(file)), []) for file in files]
    if alone := [file for file, match in zip(files, matches, strict=True) if not match]:
        raise SheenError(
            f"{path} has no {role} for {_some(alone)}. Folders are paired by file name; "
            f"to use one {role} for all, give the file itself."
        )
    if several := next((match for match in matches if len(match) > 1), None):
        raise SheenError(f"{path} holds {_some(several)}, and either could be the {role}. Rename or remove one.")
    paired = [match[0] for match in matches]
    if not subset and (unused := sorted(set(candidates) - set(paired))):
        raise SheenError(f"No picture goes with {_some(unused)} in {path}. To score the rest anyway, choose subset.")
    return paired


def _some(files: Sequence[Path]) -> str:
    return ", ".join(file.name for file in files[:4]) + (f" and {len(files) - 4} more" if len(files) > 4 else "")


def _prompts(files: Sequence[Path], prompts: Path | Sequence[str], subset: bool) -> list[str]:
    if isinstance(prompts, Path) and prompts.is_dir():
        return [" ".join(read_text(file).split()) for file in _pair(files, prompts, "prompt", subset, {".txt"})]
    texts = lines(read_text(prompts)) if isinstance(prompts, Path) else list(prompts)
    if len(texts) not in (1, len(files)):
        raise SheenError(f"Got {len(texts)} prompts for {len(files)} pictures. Give one each, or one to use for all.")
    return texts * (len(files) // len(texts))


def _sources(files: Sequence[Path]) -> list[Source]:
    sources = {
        file: Source(file.name, _stored_shape(file), partial(read_picture, file)) for file in dict.fromkeys(files)
    }
    return [sources[file] for file in files]


def _stored_shape(file: Path) -> tuple[int, ...]:
    """From the header alone, so that a file which is no picture stops the run before it starts."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(file) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                return image.size[::-1]
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return read_picture(file)[0].shape[:2]  # which says what is wrong
