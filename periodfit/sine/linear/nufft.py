"""Non-uniform fast Fourier transforms: by FINUFFT, except on macOS.

There the wheels of FINUFFT and of torch each bring an OpenMP runtime, and a process that uses both aborts
(pytorch/pytorch#44282, mind-inria/mri-nufft#333). A program may import torch before or after any fit, so
the only safe rule is never to load FINUFFT on that system.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import cast

import numpy as np

from periodfit.core.arrays import ROUNDING, Complexes, Floats

USES_FINUFFT = sys.platform != "darwin"

Transform = Callable[[Complexes], Complexes]


def to_modes(angles: Floats, count: int, tolerance: float) -> Transform:
    """Type 1: c ↦ Σⱼ cⱼ·exp(−i·k·angleⱼ), at the `count` whole numbers k from −(count // 2) up."""
    if not USES_FINUFFT:
        from periodfit.sine.linear import gridding

        return gridding.to_modes(angles, count, tolerance)
    import finufft

    plan = finufft.Plan(1, (count,), eps=tolerance, isign=-1, nthreads=1, upsampfac=1.25)
    plan.setpts(angles)
    return cast(Transform, plan.execute)


def to_points(sources: Floats, targets: Floats, sign: int) -> Transform:
    """Type 3: c ↦ Σⱼ cⱼ·exp(sign·2πi·target·sourceⱼ), at each target."""
    # FINUFFT refuses a tolerance below the rounding error of the largest phase.
    tolerance = max(ROUNDING, 2e-14 * float(np.abs(sources).max() * np.abs(targets).max()))
    if not USES_FINUFFT:
        from periodfit.sine.linear import gridding

        return gridding.to_points(sources, sign * 2 * np.pi * targets, tolerance)
    import finufft

    plan = finufft.Plan(3, 1, eps=tolerance, isign=sign, nthreads=1)
    plan.setpts(np.ascontiguousarray(sources), s=2 * np.pi * targets)
    return cast(Transform, plan.execute)
