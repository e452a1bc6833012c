"""Where a network trains. A GPU takes the same time for any small step, and that is more than a core's."""

import torch

from periodfit.core.errors import UsageError

GPU_WORK = 3_000_000
"""Multiplications in a step's forward pass from which a GPU is quicker: see `benchmarks/devices.py`."""
NEURON_WORK = 30
"""The multiplications that one activation is worth."""


def choose_device(name: str, work: float) -> torch.device:
    # Asking for the GPU starts its driver, which a small network need not wait for.
    wanted = name == "cuda" or (name == "auto" and work >= GPU_WORK)
    available = wanted and torch.cuda.is_available()
    if name == "cuda" and not available:
        raise UsageError(f"--device cuda: torch {torch.__version__} finds no CUDA GPU; use --device cpu")
    return torch.device("cuda" if available else "cpu")
