r"""The loss for a response that is a place on the Earth.

Notes
-----
Each latitude and longitude is a unit vector :math:`v_i`. Their weighted mean on the sphere is the
mean direction,

.. math:: z = \sum_i w_i v_i \Big/ \Big\| \sum_i w_i v_i \Big\|

It has the least mean haversine, :math:`\sin^2(\theta_i / 2) = (1 - v_i^\top z) / 2`, of its angles
:math:`\theta_i` to the places. A prediction's error is that angle as a distance along the great
circle, in kilometres.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Floats
from rlocal._support.messages import listed
from rlocal.frames.columns.column import Column
from rlocal.frames.positions import EARTH_RADIUS, check_degrees, latitude_first, unit_vectors
from rlocal.losses.numeric import Loss

_CANCELLED = 1e-12  # a mean vector this short is only rounding error


@dataclass(frozen=True)
class Haversine(Loss):
    """The responses `north` and `east` are latitude and longitude. The map begins at `west`."""

    north: int
    east: int
    west: float

    mean_label = "Mean great-circle error (km)"

    @classmethod
    def of(cls, responses: Sequence[Column]) -> "Haversine":
        """Longitudes run from -180, or from 0 if some of the data's are beyond 180."""
        if len(responses) != 2 or any(c.is_factor or c.is_time for c in responses):
            raise ValueError(
                "loss='haversine' needs a latitude and a longitude in degrees, but the response "
                f"is {listed(c.name for c in responses)}. Write 'cbind(lat, lon) ~ ...'."
            )
        north, east = latitude_first(responses)
        check_degrees(responses[north], responses[east])
        return cls(north, east, 0 if (responses[east].values > 180).any() else -180)

    def vectors(self, places: Floats) -> Floats:
        """The unit vectors of the places along the last axis."""
        return unit_vectors(places[..., self.north], places[..., self.east])

    def places(self, means: Floats) -> Floats:
        """Where mean vectors point. Those that have cancelled point nowhere, and give NaN."""
        x, y, z = np.moveaxis(means, -1, 0)
        from_axis = np.hypot(x, y)
        east = np.degrees(np.arctan2(y, x))
        places = np.empty((*x.shape, 2))
        places[..., self.north] = np.degrees(np.arctan2(z, from_axis))
        places[..., self.east] = np.where(east < self.west - 1e-9, east + 360, east.clip(self.west))
        places[np.hypot(from_axis, z) < _CANCELLED] = np.nan
        return places

    def beside(self, places: Floats, others: Floats) -> Floats:
        """The same places, with longitudes that are within half a turn of those of `others`."""
        turns = np.nan_to_num(np.round((places - others)[..., [self.east]] / 360))
        return places - 360 * turns * (np.arange(2) == self.east)

    @override
    def each(self, truth: Floats, predicted: Floats) -> Floats:
        """The two responses have one loss between them."""
        u, v = self.vectors(truth), self.vectors(predicted)
        chord, opposite = (np.linalg.norm(w, axis=-1, keepdims=True) for w in (u - v, u + v))
        return 2 * EARTH_RADIUS * np.arctan2(chord, opposite)
