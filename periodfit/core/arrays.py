"""The kinds of array."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from periodfit.core.plain import SavedArray

Floats = Annotated[NDArray[np.floating[Any]], SavedArray(float, "fiu")]
Ints = Annotated[NDArray[np.int64], SavedArray(int, "i")]
Mask = Annotated[NDArray[np.bool_], SavedArray(bool, "b")]
Complexes = Annotated[NDArray[np.complex128], SavedArray(complex, "fiu")]
Rows = slice | Ints | Mask
Texts = NDArray[np.str_]

TINY = 1e-300
"""What is added to a divisor that may be zero."""
ROUNDING = 1e-12
"""The share of a series' size below which a difference is rounding error."""
