"""R's functions from which a density's given bandwidth may have come, for `cv` to call again."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from rlocal._support.messages import quietly
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.bandwidths.selector import Selection


@dataclass(frozen=True, eq=False)
class Calling:
    """A `Selector` that gives `factor` times what a function makes of the sample, to a `power`."""

    function: Callable[[Any], Any]
    factor: float = 1
    power: int = 1

    def select(self, data: Mapping[str, SampleSummary]) -> Selection:
        """One bandwidth, or the kernel's covariance."""
        x = np.column_stack([sample.x for sample in data.values()])
        with quietly():
            value = self.factor * np.asarray(self.function(x if len(data) > 1 else x[:, 0]))
        return Selection(np.atleast_2d(value**2) if self.power == 2 else np.atleast_1d(value))


class SuspectsPorts:
    """For a density model, whose bandwidth may be that of KernSmooth or ks."""

    def suspected_selectors(self: Any) -> Iterator[Calling]:
        """The likeliest first."""
        # Those packages import the densities.
        from rlocal.ports.kernsmooth.plug_in import dpik, kernsmooth_kernel
        from rlocal.ports.ks import bandwidths as ks

        if len(self.frame.predictors) > 1:
            if self.specification.bandwidth.bandwidths.ndim > 1:
                matrices: Any = ks.Hpi, ks.Hns, ks.Hpi_diag, ks.Hscv, ks.Hscv_diag, ks.Hlscv
                yield from map(Calling, matrices)
            return
        kernel = getattr(self.specification, "kernel", None)
        for scalest, level in product(("minim", "stdev", "iqr"), (2, 1, 3, 0, 4, 5)):
            yield Calling(partial(dpik, scalest=scalest, level=level))
        for name in ("box", "epanech", "biweight", "triweight"):
            if kernsmooth_kernel(name)[0] == kernel:
                yield Calling(partial(dpik, kernel=name), kernel.shape_sd)
                yield Calling(dpik, kernel.shape_sd)
        for function, power in product((ks.hpi, ks.hns), (1, 2)):
            yield Calling(function, power=power)
