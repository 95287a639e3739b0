"""The error of 1-NN on handwritten digits, by Euclidean and by tangent distance.

Usage: python -m benchmarks.digits
"""

import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.datasets import load_digits

import rlocal as rl

TRAINING = 1000
TANGENT = rl.tangent((8, 8))


def moved_digits(shift: float, degrees: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The first images as they are, and the rest turned and shifted at random, up to so far."""
    digits, rng = load_digits(), np.random.default_rng(1)
    images = digits.images.copy()
    for image in images[TRAINING:]:
        turned = ndimage.rotate(
            image, rng.uniform(-degrees, degrees), reshape=False, order=1, mode="grid-constant"
        )
        image[:] = ndimage.shift(
            turned, rng.uniform(-shift, shift, 2), order=1, mode="grid-constant"
        )
    table = pd.DataFrame(images.reshape(len(images), -1)).add_prefix("pixel")
    table["digit"] = pd.Categorical(digits.target)
    return table[:TRAINING], table[TRAINING:]


def smoothed(table: pd.DataFrame) -> pd.DataFrame:
    pixels = table.drop(columns="digit")
    return pd.DataFrame(TANGENT.planes(pixels.to_numpy())[0], pixels.index, pixels.columns).assign(
        digit=table["digit"]
    )


def errors(train: pd.DataFrame, test: pd.DataFrame) -> list[float]:
    """Euclidean, Euclidean after the same smoothing, and tangent."""
    trials = (
        ("euclidean", train, test),
        ("euclidean", smoothed(train), smoothed(test)),
        (TANGENT, train, test),
    )
    return [
        (
            rl.knn("digit ~ .", known, 1, metric=metric, scale=False).predict(new) != new["digit"]
        ).mean()
        for metric, known, new in trials
    ]


if __name__ == "__main__":
    print("| Shift, pixels | Rotation, degrees | Euclidean | Euclidean, smoothed | Tangent |")
    print("|---|---|---|---|---|")
    for shift, degrees in ((0, 0), (0, 20), (1, 0), (1, 15)):
        found = " | ".join(f"{error:.1%}" for error in errors(*moved_digits(shift, degrees)))
        print(f"| {shift} | {degrees} | {found} |")
