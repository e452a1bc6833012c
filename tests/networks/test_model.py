import json
import pickle
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
import torch

import periodfit
from periodfit.core.errors import UsageError
from periodfit.core.network_options import MODEL_OPTIONS, OPTIMIZERS, NetworkOptions
from periodfit.core.observations import Axis, Observations, Times
from periodfit.forecast.batch import silent
from periodfit.networks.model import FAMILIES, forecast, restore, train_network
from periodfit.networks.recurrent import Recurrent

TIMES = np.arange(120.0)
VALUES = 10 + TIMES / 50 + np.sin(TIMES / 2) + np.random.default_rng(3).normal(0, 0.1, 120)
AT = Times(np.array([150.0, -4, 60.5, 119, 120, 121, 300]))
CHANGES = {
    "layers": (5,),
    "steps": 6,
    "batch_size": 7,
    "rate": 0.0017,
    "optimizer": "rmsprop",
    "penalty": "l1",
    "snake_a": 0.7,
    "learn_a": True,
    "lookback": 9,
}
ONE_OF_EACH = ["sine-reg", "snake", "tanh", "lstm"]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def table(model, times=AT):
    prediction = model.predict(times, [0.1, 0.9])
    return np.vstack([prediction.center, prediction.quantiles])


def test_the_tables_of_models_and_options_agree():
    assert FAMILIES.keys() == MODEL_OPTIONS.keys()
    assert set().union(*MODEL_OPTIONS.values()) == {field.name for field in fields(NetworkOptions)}


@pytest.mark.parametrize("name", FAMILIES)
def test_protocol(fit, name):
    model = fit(name, TIMES, VALUES, steps=30)
    expected = table(model)
    assert (expected[1] < expected[0]).all() and (expected[0] < expected[2]).all()
    assert (model.lines() is not None) == (name == "sine-reg")
    np.testing.assert_allclose(sum(model.predict(AT, parts=True).parts.values()), expected[0])
    assert table(model, AT[:0]).shape == (3, 0)
    for row in range(len(AT)):
        assert np.array_equal(table(model, AT[row : row + 1])[:, 0], expected[:, row])
    for copy in (
        restore(json.loads(json.dumps(model.state(), allow_nan=False))),
        pickle.loads(pickle.dumps(model)),
    ):
        assert np.array_equal(table(copy), expected)
        assert copy.lines() == model.lines() and copy.state() == model.state()


@pytest.mark.parametrize("name", FAMILIES)
def test_every_listed_option_changes_the_result(learn, name):
    usual = {"steps": 40 if name == "sine-reg" else 3} | ({"penalty": "none"} if name == "sine-reg" else {})
    changes = CHANGES | {"start": "normal" if name == "sine-reg" else "random"}
    plain = learn(name, TIMES, VALUES, **usual)[1](AT.elapsed)
    for option in MODEL_OPTIONS[name]:
        changed = learn(name, TIMES, VALUES, **usual | {option: changes[option]})[1](AT.elapsed)
        assert not np.array_equal(changed, plain), option


@pytest.mark.parametrize("name", ["sine", "snake", "tanh", "lstm"])
def test_only_the_seed_decides_and_the_caller_is_undisturbed(fit, name):
    options = {"steps": 10, "batch_size": 16}
    first = table(fit(name, TIMES, VALUES, **options))
    torch.set_num_threads(2)
    generator = torch.manual_seed(5).get_state()
    with torch.no_grad():
        assert np.array_equal(table(fit(name, TIMES, VALUES, **options)), first)
    assert torch.equal(torch.get_rng_state(), generator) and torch.get_num_threads() == 2
    assert not np.array_equal(table(fit(name, TIMES, VALUES, seed=1, **options)), first)


@pytest.mark.parametrize("name", ["sine", "sin", "tanh", "lstm"])
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_and_offsets_do_not_matter(fit, name, scale):
    plain = table(fit(name, TIMES, VALUES, steps=10))
    moved = fit(name, 2.4e6 + TIMES / 8, scale * (VALUES + 1000), steps=10)
    np.testing.assert_allclose(table(moved, Times(2.4e6 + AT.elapsed / 8)) / scale - 1000, plain, atol=1e-3)


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_a_constant_or_a_straight_line_is_continued(fit, name):
    assert (table(fit(name, TIMES, np.full(120, 0.1), steps=5)) == 0.1).all()
    np.testing.assert_allclose(table(fit(name, TIMES, 3 * TIMES, steps=5))[0], 3 * AT.elapsed, atol=1e-6)


@pytest.mark.parametrize("name", ["sine-reg", "snake"])
@pytest.mark.parametrize("rows", [60, 81])
@pytest.mark.slow
def test_a_quarterly_pattern_keeps_its_half_year(learn, rng, name, rows):
    truth = np.resize([3.0, -1, 1, -3], rows + 16)
    _, forecast = learn(name, TIMES[:rows], truth[:rows] + rng.normal(0, 0.2, rows))
    assert np.abs(forecast(TIMES[rows : rows + 16]) - truth[rows:]).max() < 0.5


@pytest.mark.parametrize("name", ["sine-reg", "snake"])
@pytest.mark.statistical
@pytest.mark.slow
def test_a_few_irregular_readings_keep_their_daily_rhythm(settings, rng, name):
    def rhythm(hours):
        return 36.6 + 0.4 * np.sin(2 * np.pi * hours / 24 + 1)

    hours, ahead = np.sort(rng.choice(230, 25, replace=False)).astype(float), np.arange(230.0, 300)
    readings = Observations(Axis(days_per_unit=1 / 24), Times(hours), rhythm(hours) + rng.normal(0, 0.15, 25))
    predicted = forecast(*train_network(readings, settings(name), silent), Times(ahead))
    assert np.std(predicted - rhythm(ahead)) < np.std(rhythm(ahead)) / 2


@pytest.mark.parametrize("name", ["sine-reg", "snake"])
def test_a_forecast_starts_from_the_last_level(learn, rng, name):
    times = np.arange(1000.0)
    values = np.exp(times / 300) + rng.normal(0, 0.1, 1000)
    assert learn(name, times, values, steps=500)[1]([1000]) == pytest.approx(values[-1], rel=0.1)


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_any_short_record_gets_a_finite_forecast(fit, rng, name):
    for rows in (2, 3, 4, 5, 8, 9, 17, 26):
        times = TIMES[:rows] if name == "lstm" else np.append(np.sort(rng.integers(0, 9, rows - 1)), 9)
        assert np.isfinite(table(fit(name, times, rng.normal(size=rows), steps=3))).all()


@pytest.mark.parametrize(
    ("name", "options", "named"),
    [
        ("relu", {"steps": 0}, "--steps"),
        ("relu", {"batch_size": -1}, "--batch-size"),
        ("relu", {"rate": float("nan")}, "--rate"),
        ("relu", {"optimizer": "lion"}, "adam, sgd"),
        ("relu", {"layers": ()}, "--layers"),
        ("relu", {"layers": (8, 0)}, "--layers"),
        ("relu", {"layers": (10**5, 10**5)}, "memory"),
        ("sine", {"layers": (8, 8)}, "one hidden layer"),
        ("sine-reg", {"penalty": "l2"}, "non-convex"),
        ("sine-reg", {"start": "peaks"}, "grid, normal"),
        ("snake", {"start": "grid"}, "peaks, random"),
        ("snake", {"snake_a": 0}, "--snake-a"),
        ("rnn", {"lookback": 61}, "--lookback"),
    ],
)
def test_a_bad_option_is_named(fit, name, options, named):
    with pytest.raises(UsageError, match=named):
        fit(name, TIMES, VALUES, **options)


def test_weights_that_do_not_suit_the_architecture_are_refused(fit):
    state = fit("tanh", TIMES, VALUES, steps=1).state()
    state["network"]["weights"]["output.weight"][0].pop()
    with pytest.raises(ValueError, match="do not suit"):
        restore(state)


def test_a_damaged_width_is_refused_before_it_is_allocated(fit):
    state = fit("tanh", TIMES, VALUES, steps=1).state()
    state["network"]["architecture"]["layers"] = [10**8, 10**8]
    with pytest.raises(ValueError, match="do not suit"):
        restore(state)


def test_a_missing_gpu_is_an_error_only_when_asked_for(fit, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert np.isfinite(table(fit("sine", TIMES, VALUES, device="auto", steps=1))).all()
    with pytest.raises(UsageError, match="no CUDA GPU; use --device cpu"):
        fit("sine", TIMES, VALUES, device="cuda")


@pytest.mark.parametrize("name", FAMILIES)
def test_auto_asks_for_a_gpu_only_when_the_network_is_large(learn, monkeypatch, name):
    asked = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: asked.append(True))
    learn(name, TIMES, VALUES, device="auto", steps=1)
    assert not asked
    learn(name, TIMES, VALUES, device="auto", steps=1, layers=(400 if FAMILIES[name] is Recurrent else 1000,))
    assert asked


@needs_gpu
@pytest.mark.parametrize("name", FAMILIES)
def test_a_gpu_agrees_with_the_cpu(fit, name):
    on_cpu, on_gpu = (table(fit(name, TIMES, VALUES, device=device, steps=20)) for device in ("cpu", "cuda"))
    np.testing.assert_allclose(on_gpu[0], on_cpu[0], atol=1e-6)


@needs_gpu
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_a_gpu_repeats_itself_and_leaves_the_model_on_the_cpu(fit, name, optimizer):
    first, second = (fit(name, TIMES, VALUES, device="cuda", steps=20, optimizer=optimizer) for _ in range(2))
    assert first.state() == second.state()
    assert {tensor.device.type for tensor in first.network.state_dict().values()} == {"cpu"}


@pytest.mark.parametrize("options", [{"model": "snake"}, {"solver": "gradient"}, {"model": "rnn"}], ids=str)
def test_a_walk_goes_on_from_its_last_rows(options):
    values = np.random.default_rng(1).normal(size=1500).cumsum() + np.r_[np.zeros(1490), 2 * np.arange(10)]
    fitted = periodfit.fit(pd.DataFrame({"time": np.arange(1500), "value": values}), steps=100, **options)
    table = fitted.forecast(horizon=100)
    widths = table.upper_80 - table.lower_80
    assert table.forecast[0] == pytest.approx(values[-1], abs=3) and widths[99] > 3 * widths[0]


def test_irregular_rows_have_one_future_and_a_fitted_curve_under_every_model(tmp_path):
    time = np.sort(np.random.default_rng(0).uniform(0, 200, 60))
    rows = pd.DataFrame({"time": time, "value": np.cos(time / 2)})
    expected = periodfit.fit(rows).forecast(horizon=20).time
    for options in ({"model": "naive"}, {"model": "snake", "steps": 20}):
        (fitted := periodfit.fit(rows, **options)).save(tmp_path / "model.json")
        assert periodfit.load(tmp_path / "model.json").forecast(horizon=20).time.equals(expected)
    (curve,) = (line for line in fitted.plot().axes[0].lines if line.get_label() == "fitted")
    assert curve.get_linestyle() == "-" and len(curve.get_xdata()) > 10 * len(time)
