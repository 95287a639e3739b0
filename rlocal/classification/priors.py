"""What the classifiers that rest on each class's density share."""

from dataclasses import dataclass, replace

from typing_extensions import override

from rlocal._support.arrays import Floats
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.densities.kernel_density import KernelDensity
from rlocal.frames.frame import ModelFrame
from rlocal.models.held_out import HeldOut, left_out
from rlocal.models.model import Classifier


@dataclass(frozen=True, eq=False, repr=False)
class BayesClassifier(Classifier):
    """A classifier by Bayes' rule. It has a prior probability for each level of the response."""

    prior_probabilities: Floats

    @override
    def predict_held_out(self) -> HeldOut:
        """By its own `leave_one_out`, if it has one."""
        if leave_one_out := getattr(self, "leave_one_out", None):
            return left_out(self, leave_one_out, "with the bandwidths held")
        return super().predict_held_out()


def weighted_density(density: KernelDensity, frame: ModelFrame, code: int) -> KernelDensity:
    """One class's density, with any weights that the frame gives its rows."""
    if frame.weights is None:
        return density
    weights, data = frame.weights[frame.response.codes == code], density.data
    weighted = KernelData(data.kernels, data.values, data.bwtype, weights / weights.sum())
    return replace(density, data=weighted)
