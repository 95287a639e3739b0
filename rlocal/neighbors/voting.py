"""What the classifiers of `knn` and `bayes_knn` share."""

from typing_extensions import override

from rlocal._support.arrays import Ints
from rlocal.models.model import Classifier
from rlocal.regression.band import NoBandError
from rlocal.regression.banded_plots import PlotsBands
from rlocal.regression.true_curve import TrueCurve


class VotingClassifier(PlotsBands, Classifier):
    """A classifier with bands, unless a prior has moved its probabilities."""

    @override
    def _true_curve(self, clusters: Ints | None) -> TrueCurve:
        if self.given_prior is not None:
            raise NoBandError(
                "Bands and effects are for the probabilities in the population that was sampled, "
                "which prior= changes. Use update(prior=None), or give costs as loss=."
            )
        return super()._true_curve(clusters)
