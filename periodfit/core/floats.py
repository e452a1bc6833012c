"""Numbers as text, with the shortest digits that read back exactly."""

import numpy as np
import orjson

from periodfit.core.arrays import Floats


def float_text(numbers: Floats, bare_integers: bool = False) -> list[str]:
    """A text for each number, or for each row of a matrix, with commas. NaN is left empty.

    orjson finds the digits some twenty times as fast as `repr`.
    """
    if not len(numbers):
        return []
    block = np.ascontiguousarray(numbers + 0.0)  # The sum turns -0 into 0.
    text = orjson.dumps(block, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    if bare_integers:
        text = text.replace(".0,", ",").replace(".0]", "]")
    if not (finite := np.isfinite(block)).all():
        spellings = ("" if np.isnan(number) else str(number) for number in block[~finite])
        text = text.replace("null", "{}").format(*spellings)
    return text[1:-1].split(",") if block.ndim == 1 else text[2:-2].split("],[")
