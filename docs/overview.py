"""Draws the README's picture. Usage: python docs/overview.py."""

from pathlib import Path

import matplotlib.pyplot as plt

import rlocal as rl

figure, axes = plt.subplots(1, 3, figsize=(14, 3.6), layout="constrained")
rl.knn("species ~ bill_length_mm + bill_depth_mm", rl.data("penguins"), 15).plot(axes[0])
rl.density("~ Petal.Length | Species", rl.data("iris")).plot(axes[1])
rl.npreg("accel ~ times", rl.data("mcycle"), regtype="ll").plot(axes[2])
for ax, title in zip(axes, ("knn()", "density()", "npreg()"), strict=True):
    ax.set_title(title)
figure.savefig(Path(__file__).with_suffix(".png"), dpi=90)
