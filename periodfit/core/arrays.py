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
