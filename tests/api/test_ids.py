import pandas as pd
import pytest

import periodfit

IDS = {
    "integer": [7, 2**60 + 1, 3],
    "floating": [1.0, 0.1, 2.5],
    "datetime": list(pd.date_range("2024-01-01", periods=3, tz="Asia/Tokyo")),
    "text": ["7", "007", "NA"],
}


def long_table(ids):
    """The last series is too short to fit."""
    rows = [(id, time, time % 3) for id in ids[:2] for time in range(20)]
    return pd.DataFrame([*rows, (ids[2], 0, 1)], columns=["key", "time", "value"])


@pytest.mark.filterwarnings("ignore::periodfit.PeriodfitWarning")
@pytest.mark.parametrize("ids", IDS.values(), ids=IDS)
def test_ids_keep_their_type(ids, tmp_path):
    data = long_table(ids)
    fitted = periodfit.fit(data, "naive", id="key")
    assert list(fitted.failures) == ids[2:]
    fitted.save(tmp_path / "m.json")
    loaded = periodfit.load(tmp_path / "m.json")
    assert loaded.ids == ids[:2] and type(loaded.ids[0]) is type(ids[0])
    assert "id" not in loaded[ids[1]].forecast(horizon=1)
    future = pd.DataFrame({"key": ids[:2], "time": 30})
    assert len(loaded.forecast(at=future).merge(future, left_on="id", right_on="key")) == 2
    assert list(loaded.check(future.assign(value=1e6)).id) == ids[:2]
    assert list(periodfit.read(data, id="key").id.unique()) == ids[:2]
    assert list(periodfit.backtest(data, "naive", id="key").id.unique()) == [*ids[:2], ""]
