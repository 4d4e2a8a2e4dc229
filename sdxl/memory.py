"""How much work to do at once, and stepping down when memory runs out."""

import gc
import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

from ..support.errors import SheenError
from .backend import Backend
from .recompute import Allowance

T = TypeVar("T")

_LARGEST_BATCH = 4
_SAFE_SHARE = 0.85
_LEANEST = 4
# Bytes of scratch that one sample needs, in tensors the size of the UNet's first feature map.
_SCRATCH_MAPS = 64
# The same for what a training pass keeps with no checkpointing.
_KEPT_MAPS = 500


class MemoryPlan:
    """Divides the device's free memory among the passes on latents with this many `cells`."""

    def __init__(self, backend: Backend, cells: int) -> None:
        self._backend = backend
        unet = backend.unet
        self._map_bytes = cells * unet.layers["input_blocks.0.0"].shape[0] * unet.dtype.itemsize
        self._scratch = _SCRATCH_MAPS * self._map_bytes
        self._leanness = 0
        self._measure()

    def _measure(self) -> None:
        # The last steps down ask the host to move weights off the device.
        wanted = _LARGEST_BATCH * self._scratch * max(1, self._leanness - 1)
        free = self._backend.make_room(wanted)
        self._usable = _SAFE_SHARE * free / 2**self._leanness if self._leanness < 2 else 0.0

    def batches(self, items: Sequence[T], *, training: bool = False) -> list[Sequence[T]]:
        """`items` in groups that fit. Training prefers single samples to checkpointed batches."""
        each = self._scratch + training * _KEPT_MAPS * self._map_bytes
        size = max(1, min(_LARGEST_BATCH, int(self._usable // each)))
        return [items[start : start + size] for start in range(0, len(items), size)]

    def allowance(self, samples: int) -> Allowance:
        return Allowance(max(0.0, self._usable - samples * self._scratch))

    def attempt(self, work: Callable[[], T]) -> T:
        """Run `work`, again and leaner for as long as it runs out of memory. A failed try must change nothing."""
        while True:
            try:
                return work()
            except (RuntimeError, MemoryError) as error:
                if not _is_out_of_memory(error):
                    raise
            if self._leanness == _LEANEST:
                raise SheenError("Out of memory even on the leanest plan. Lower the resolution or free some memory.")
            self._leanness += 1
            logging.warning("Sheen ran out of memory and goes on with a leaner plan.")
            gc.collect()
            self._measure()


def _is_out_of_memory(error: Exception) -> bool:
    text = str(error)
    return isinstance(error, MemoryError) or "out of memory" in text or "CPUAllocator" in text
