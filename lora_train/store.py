"""Trainings on disk: finished LoRAs, found by the key in their metadata, and the work on the way to them."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from torch import Tensor

from ..support.digest import digest
from ..support.errors import SheenError
from ..support.files import check_writable, remove_abandoned
from .adapter import only_blocks
from .files import Metadata, Tensors, free_path, read_lora, read_metadata, style_blocks, write_lora

Losses: TypeAlias = list[dict[str, float]]
"""By iteration, then by name."""

DEFAULT_NAME = "embroidery"
KEPT_CHECKPOINTS = 6

_KEY = "sheen.training_key"
_PART = "sheen.part"
_DIGEST = "sheen.digest"
_RECORD = "sheen.record"


@dataclass(frozen=True)
class TrainedLora:
    style: Tensors
    whole: Tensors
    style_path: Path
    whole_path: Path
    style_blocks: tuple[int, ...]
    losses: Mapping[str, Losses]
    """By stage."""
    reused: bool


@dataclass(frozen=True)
class Store:
    lora_folder: Path
    work_folder: Path
    name: str = DEFAULT_NAME
    checkpoint_seconds: float = 60.0
    """The longest time between checkpoints."""
    tag: str = ""
    """Follows the name."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w ()+-]{0,79}", self.name):
            raise SheenError(f"The name {self.name!r} must be 1 to 80 letters, digits, spaces or any of _ - + ( ).")

    def check_room(self, parameters: int) -> None:
        """Room for both LoRA files, and for three checkpoints of weights and AdamW's two moments."""
        for folder in (self.lora_folder, self.work_folder):
            remove_abandoned(folder)
        check_writable(self.lora_folder, 2 * 2 * parameters)
        check_writable(self.work_folder, (2 * 2 + 3 * 3 * 4) * parameters)

    def find(self, key: str) -> TrainedLora | None:
        for path in self._files({_KEY: key, _PART: "whole"}):
            tensors, metadata = read_lora(path)
            if metadata[_DIGEST] == digest(tensors):
                return self._keep(tensors, metadata, reused=True)
        return None

    def metadata_of(self, tensors: Tensors) -> Metadata:
        """That of the file that holds just these tensors, if one does. A LoRA passed between nodes has none."""
        content = digest(tensors)
        claimants = (read_lora(path) for path in self._files({_DIGEST: content}))  # a filtered copy claims it too
        return next((metadata for held, metadata in claimants if digest(held) == content), {})

    def publish(self, key: str, whole: Tensors, metadata: Metadata, losses: Mapping[str, Losses]) -> TrainedLora:
        return self._keep(whole, {**metadata, _KEY: key, _RECORD: json.dumps(losses)}, reused=False)

    def _keep(self, whole: Tensors, metadata: Metadata, *, reused: bool) -> TrainedLora:
        blocks = style_blocks(metadata) or ()
        style = only_blocks(whole, blocks)
        name = self.name + self.tag
        whole_path = self._file(f"{name}_whole", "whole", whole, metadata)
        style_path = self._file(name, "style", style, {k: v for k, v in metadata.items() if k != _RECORD})
        return TrainedLora(style, whole, style_path, whole_path, blocks, json.loads(metadata[_RECORD]), reused)

    def _file(self, name: str, part: str, tensors: Tensors, metadata: Metadata) -> Path:
        """The file of this name that holds these tensors, written now if there is none."""
        content = digest(tensors)
        for path in self._files({_KEY: metadata[_KEY], _PART: part}):
            if re.fullmatch(re.escape(name) + r"_\d+", path.stem) and digest(read_lora(path)[0]) == content:
                return path
        path = free_path(self.lora_folder, name)
        write_lora(path, tensors, {**metadata, _PART: part, _DIGEST: content})
        return path

    def _files(self, wanted: Metadata) -> list[Path]:
        paths = sorted(self.lora_folder.glob("*.safetensors"))
        return [path for path in paths if wanted.items() <= read_metadata(path).items()]

    def load(self, key: str, kind: str) -> tuple[Tensors, Any] | None:
        """Unfinished work, as `save` left it."""
        path = self._work(key, kind)
        if _RECORD not in read_metadata(path):
            return None
        tensors, metadata = read_lora(path)
        return tensors, json.loads(metadata[_RECORD])

    def steps_done(self, key: str) -> int:
        return len(json.loads(read_metadata(self._work(key, "checkpoint")).get(_RECORD, "[]")))

    def save(self, key: str, kind: str, tensors: Tensors, record: Any) -> None:
        write_lora(self._work(key, kind), tensors, {_RECORD: json.dumps(record)})
        checkpoints = sorted(self.work_folder.glob("*.checkpoint"), key=lambda path: path.stat().st_mtime_ns)
        for path in checkpoints[:-KEPT_CHECKPOINTS]:
            path.unlink()

    def discard(self, key: str, kind: str) -> None:
        self._work(key, kind).unlink(missing_ok=True)

    def _work(self, key: str, kind: str) -> Path:
        return self.work_folder / f"{key}.{kind}"


class Notebook:
    """Small results by name, each on disk as soon as it is set."""

    def __init__(self, store: Store, key: str) -> None:
        self._store, self._key = store, key
        self._tensors = (store.load(key, "notes") or ({}, None))[0]

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def __getitem__(self, name: str) -> Tensor:
        return self._tensors[name]

    def __setitem__(self, name: str, value: Tensor) -> None:
        self._tensors[name] = value.cpu()
        self._store.save(self._key, "notes", self._tensors, None)

    def discard(self) -> None:
        self._store.discard(self._key, "notes")
