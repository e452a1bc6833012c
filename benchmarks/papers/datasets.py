"""MNIST, CIFAR-10 and the IMDB reviews, read from the folder that the user names."""

from __future__ import annotations

import gzip
import io
import tarfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch import Tensor

MNIST = "*-images-idx3-ubyte.gz"
CIFAR = "cifar*gz"
IMDB = "[iI][mM][dD][bB]*.csv*"
VOCABULARY = 1000
STOP_WORDS = 50
"""The commonest words, which are left out in place of the report's list of stop words."""


@dataclass(frozen=True)
class Examples:
    inputs: Tensor
    labels: Tensor

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Tensor | slice) -> Examples:
        return Examples(self.inputs[rows], self.labels[rows])

    def to(self, device: torch.device) -> Examples:
        return Examples(self.inputs.to(device), self.labels.to(device))


def mnist(folder: Path) -> Examples:
    """From −1 to 1. The training set if the folder has it, and otherwise the test set."""
    path = max(folder.glob(MNIST))
    images = np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=16).reshape(-1, 1, 28, 28)
    path = path.with_name(path.name.replace("images-idx3", "labels-idx1"))
    labels = np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=8)
    return Examples(torch.tensor(images) / 127.5 - 1, torch.tensor(labels).long())


def cifar(folder: Path) -> tuple[Examples, Examples]:
    """The standardised training and test sets, from an archive of `train/CLASS/*` and `test/CLASS/*`."""
    images, paths = [], []
    with tarfile.open(min(folder.glob(CIFAR))) as archive:
        for member in archive:
            if member.name.endswith((".jpg", ".png")):
                image = Image.open(io.BytesIO(archive.extractfile(member).read()))
                images.append(np.asarray(image.convert("RGB")))
                paths.append(PurePosixPath(member.name))
    pixels = torch.tensor(np.stack(images)).permute(0, 3, 1, 2).float()
    labels = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    training = torch.tensor([path.parts[-3] == "train" for path in paths])
    deviation, mean = torch.std_mean(pixels[training], dim=(0, 2, 3), keepdim=True)
    everything = Examples((pixels - mean) / deviation, torch.tensor(labels))
    return everything[training], everything[~training]


def imdb(folder: Path, length: int) -> tuple[Examples, Examples]:
    """A random three quarters and the rest, as each review's last `length` known words, after zeros."""
    table = pd.read_csv(min(folder.glob(IMDB))).sample(frac=1, random_state=0)
    reviews = table["review"].str.lower().str.findall(r"[a-z']+").tolist()
    training = len(reviews) * 3 // 4
    commonest = Counter(word for review in reviews[:training] for word in review).most_common()
    numbers = {word: n for n, (word, _) in enumerate(commonest[STOP_WORDS:][:VOCABULARY], start=1)}
    padded = [([0] * length + [numbers[w] for w in review if w in numbers])[-length:] for review in reviews]
    everything = Examples(
        torch.tensor(padded), torch.tensor((table["sentiment"] == "positive").tolist()).long()
    )
    return everything[:training], everything[training:]
