"""On macOS, FINUFFT and torch bring OpenMP runtimes that abort a process together."""

import subprocess
import sys

PROGRAM = """
import sys
import numpy as np, pandas as pd, periodfit

platform, sys.platform = sys.platform, "darwin"
from periodfit.sine.linear import nufft
sys.platform = platform

times = np.sort(np.random.default_rng(0).uniform(0, 100, 300))
data = pd.DataFrame({"time": times, "value": np.sin(2 * np.pi * times / 3.7)})
print(periodfit.fit(data).spectrum()["period"][0])
periodfit.backtest(data, model=["sine-reg", "snake"], origins=1, steps=2, device="cpu")
print(*(name in sys.modules for name in ("torch", "periodfit.sine.linear.gridding", "finufft")))
"""


def test_on_macos_irregular_data_never_loads_finufft_before_or_after_torch():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    period, *loaded = done.stdout.split()
    assert abs(float(period) - 3.7) < 1e-6
    assert loaded == ["True", "True", "False"]
