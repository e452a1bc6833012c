"""The kinds of array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Complexes = NDArray[np.complex128]
Rows = slice | Ints | Mask
Texts = NDArray[np.str_]

TINY = 1e-300
"""What is added to a divisor that may be zero."""
ROUNDING = 1e-12
"""The share of a series' size below which a difference is rounding error."""
