"""Names for the array types that cross layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""An upright RGB picture: (height, width, 3)."""

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

Boxes = Floats
"""(n, 4) as x1, y1, x2, y2, in pixels of the upright original."""
