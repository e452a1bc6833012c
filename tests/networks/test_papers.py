"""The experiments, and the claims that need both solvers."""

import gzip
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import periodfit
from benchmarks.papers import classifier, gan, images
from benchmarks.papers.datasets import Examples
from periodfit.networks.activations import Snake

ROOT = Path(__file__).parents[2]


def run(*arguments):
    command = [sys.executable, "-m", "benchmarks.papers", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def write_stand_ins(folder, rng):
    days = pd.date_range("2008-01-01", "2014-12-31")
    trading = pd.bdate_range("2019-01-01", "2020-06-30")
    files = {
        "minamitorishima.csv": (days, 25 + 3 * np.sin(np.arange(len(days)) / 58)),
        "wilshire5000.csv": (trading, 100 + rng.normal(size=len(trading)).cumsum()),
        "body_temperature.csv": (9 * np.arange(25), rng.normal(36.6, 0.3, 25)),
    }
    for name, (times, values) in files.items():
        pd.DataFrame({"time": times, "value": values}).to_csv(folder / name, index=False)


def write_images_and_reviews(folder, rng):
    for name, header, size in ("images-idx3", 16, 40 * 28 * 28), ("labels-idx1", 8, 40):
        content = bytes(header) + rng.integers(10, size=size, dtype=np.uint8).tobytes()
        (folder / f"t10k-{name}-ubyte.gz").write_bytes(gzip.compress(content))
    with tarfile.open(folder / "cifar10.tgz", "w:gz") as archive:
        for number in range(8):
            Image.fromarray(rng.integers(256, size=(32, 32, 3), dtype=np.uint8)).save(folder / "image.jpg")
            part, kind = ["train", "test"][number // 4], ["cat", "dog"][number % 2]
            archive.add(folder / "image.jpg", f"cifar10/{part}/{kind}/{number}.jpg")
    reviews = [" ".join(map("".join, rng.choice(list("abcdefghij"), (30, 2)))) for _ in range(40)]
    table = pd.DataFrame({"review": reviews, "sentiment": ["positive", "negative"] * 20})
    table.to_csv(folder / "IMDB Dataset.csv", index=False)


@pytest.mark.slow
def test_quick_mode_draws_every_figure_of_the_docs(tmp_path, rng):
    write_stand_ins(tmp_path, rng)
    write_images_and_reviews(tmp_path, rng)
    done = run("--quick", "--data", tmp_path, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    drawn = {path.name for path in tmp_path.glob("*.png")}
    assert drawn == {path.name for path in (ROOT / "docs/img/papers").iterdir()}
    page = (ROOT / "docs/papers.md").read_text(encoding="utf-8")
    assert all(f"img/papers/{name}" in page for name in drawn)
    assert all("| --- |" in section for section in done.stdout.split("## ")[1:])


def test_a_real_series_without_its_folder_is_refused():
    done = run("wilshire")
    assert done.returncode == 2 and "wilshire5000.csv" in done.stderr


@pytest.mark.parametrize("full_resolution", [False, True])
def test_the_resnet_has_snake_for_every_relu(full_resolution):
    network = images.resnet18("snake", full_resolution)
    kinds = [type(module) for module in network.modules()]
    assert torch.nn.ReLU not in kinds and kinds.count(Snake) == 9
    assert network(torch.zeros(2, 3, 32, 32)).shape == (2, 10)


def test_a_classifier_learns_separable_classes():
    points = torch.linspace(-1, 1, 64)[:, None]
    examples = Examples(points, (points[:, 0] > 0).long())
    network = torch.nn.Linear(1, 2, bias=False)
    network.weight.data = torch.tensor([[0.5], [-0.5]])
    history = classifier.learn(network, examples, examples, "laprop", [0.0, 0.1, 0.1], 8)
    assert history[0].accuracy == 0 and history[-1].accuracy == 100


def test_frechet_distance_of_a_moved_and_scaled_cloud(rng):
    cloud = torch.tensor(rng.normal(size=(50, 3)) @ rng.normal(size=(3, 3)))
    cloud -= cloud.mean(0)
    assert gan.frechet_distance(cloud, 3 * cloud + 1) == pytest.approx(3 + 4 * float(cloud.var(0).sum()))


@pytest.mark.slow
def test_on_a_single_tone_the_solvers_agree_and_the_perceptrons_trail(learn, rng):
    x, far = np.sort(rng.uniform(0, 10, 1000)), np.linspace(0, 990, 5000)
    y, truth = np.cos(2 * x + np.pi / 12), np.cos(2 * far + np.pi / 12)
    network, forecast = learn("sine-reg", x, y)
    newton = periodfit.fit(pd.DataFrame({"time": x, "value": y})).spectrum()
    assert network.frequencies * 10 / np.ptp(x) == pytest.approx(
        2 * np.pi * newton["frequency"].to_numpy(), rel=1e-9
    )
    error = np.mean((forecast(far) - truth) ** 2)
    for name in ("relu", "tanh", "snake"):
        assert np.mean((learn(name, x, y, steps=500)[1](far) - truth) ** 2) > 1e6 * error
