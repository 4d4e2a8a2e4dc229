"""How pictures are held outside the nodes."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Picture: TypeAlias = NDArray[np.float32]
"""Height × width × 3, sRGB in 0..1."""

Mask: TypeAlias = NDArray[np.float32]
"""Height × width in 0..1."""
