"""A training's folder: the state to resume from, the log and the finished ControlNet."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import save_file

from ...support.errors import SheenError
from ...support.files import atomic_write, check_writable

WEIGHTS = "diffusion_pytorch_model.safetensors"


class Output:
    """`recipe` holds what must be the same for a run to continue another. Only the main process writes."""

    def __init__(self, folder: Path, recipe: Mapping[str, Any]) -> None:
        self.folder, self._recipe = folder, dict(recipe)
        self.weights = folder / "controlnet" / WEIGHTS
        self._state, self._log = folder / "state.pt", folder / "log.jsonl"
        check_writable(folder)
        self.resumed_step = self._read_step()

    def read_state(self) -> dict[str, Any]:
        try:
            return torch.load(self._state, map_location="cpu", weights_only=True, mmap=True)
        except Exception as error:  # the archive and the unpickler each have errors of their own
            raise SheenError(f"Cannot resume from {self._state}, which is damaged: {error}") from error

    def begin(self, parameters: int) -> None:
        """Check that everything will fit, and forget what an interrupted run did after its last save."""
        for leftover in (*self.folder.glob(".*.partial"), *self.weights.parent.glob(".*.partial")):
            leftover.unlink()
        # A state is the weights and Adam's two moments, and a new one is complete before the old one goes.
        check_writable(self.folder, 4 * parameters * (4 if self.resumed_step else 7))
        resumed = self.resumed_step and self._log.exists()
        lines = self._log.read_text(encoding="utf-8").splitlines(keepends=True) if resumed else []
        kept = [line for line in lines if line.endswith("\n") and json.loads(line)["step"] <= self.resumed_step]
        with atomic_write(self._log) as scratch:
            scratch.write_text("".join(kept), encoding="utf-8")

    def log(self, step: int, **figures: float) -> None:
        try:
            with self._log.open("a", encoding="utf-8") as file:
                file.write(json.dumps({"step": step, **figures}) + "\n")
        except OSError as error:
            raise SheenError(f"Cannot write {self._log}: {error.strerror or error}.") from error

    def save_state(self, step: int, state: Mapping[str, Any]) -> None:
        with atomic_write(self._state) as scratch:
            try:
                torch.save({"step": step, "recipe": self._recipe, **state}, scratch)
            except RuntimeError as error:  # how PyTorch reports a full disk
                raise OSError(f"{shutil.disk_usage(self.folder).free / 1e6:.0f} MB are free ({error})") from error

    def export(self, controlnet: Any) -> None:
        """A diffusers folder, as the authors' release is. ComfyUI needs only its weights."""
        with atomic_write(self.weights.with_name("config.json")) as scratch:
            controlnet.to_json_file(scratch)
        with atomic_write(self.weights) as scratch:
            try:
                save_file(controlnet.state_dict(), scratch, {"format": "pt"})
            except SafetensorError as error:
                raise OSError(str(error)) from error

    def _read_step(self) -> int:
        if not self._state.exists():
            if self.weights.exists():
                raise SheenError(f"{self.weights} exists and there is no state to resume from. Choose another folder.")
            return 0
        state = self.read_state()
        for name, now in self._recipe.items():
            if (before := state.get("recipe", {}).get(name)) != now:
                raise SheenError(
                    f"{self.folder} holds a run whose {name} is {before}, not {now}. "
                    "Give the same to resume it, or choose another folder."
                )
        return int(state["step"])
