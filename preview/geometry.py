"""Look-ups on the pixel grid. Places and directions are complex numbers, x + iy."""

import numpy as np
from numpy.typing import NDArray


def at(plane: NDArray, places: NDArray) -> NDArray:
    """The pixels nearest to `places`."""
    rows, columns = (places.imag + 0.5).astype(np.int32), (places.real + 0.5).astype(np.int32)
    return plane[rows.clip(0, plane.shape[0] - 1), columns.clip(0, plane.shape[1] - 1)]
