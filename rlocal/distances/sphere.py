r"""Great-circle distance on the Earth, in kilometres.

Notes
-----
For latitudes phi and longitudes lambda on a sphere of radius R, the haversine formula is

.. math::

    d = 2 R \arcsin \sqrt{\sin^2 \frac{\phi_1 - \phi_2}{2}
        + \cos \phi_1 \cos \phi_2 \sin^2 \frac{\lambda_1 - \lambda_2}{2}}

The square root is half the chord between the two points on the unit sphere. So neighbours are
searched by Euclidean distance in three dimensions, and each chord is then turned into its arc.

References
----------
- Sinnott, R. W. (1984). Virtues of the haversine. Sky and Telescope 68(2).
"""

import numpy as np
from typing_extensions import override

from rlocal._engine.search.distances import PowerNorm
from rlocal._support.arrays import Floats
from rlocal._support.messages import counted, listed
from rlocal.distances.space import ROUNDING, Space, check_numeric
from rlocal.frames.positions import EARTH_RADIUS, check_degrees, latitude_first, unit_vectors
from rlocal.frames.rows import Rows


class _Arc(PowerNorm):
    """Raw values are squared chords of the unit sphere."""

    def finished(self, raw: Floats) -> Floats:
        return 2 * EARTH_RADIUS * np.arcsin(np.minimum(np.sqrt(raw) / 2, 1))

    def unfinished(self, distances: Floats) -> Floats:
        half_angles = distances / (2 * EARTH_RADIUS)
        return np.where(half_angles < np.pi / 2, 4 * np.sin(half_angles) ** 2, np.inf)


class Sphere(Space):
    """Latitude and then longitude, in degrees, unless their names say that it is the reverse."""

    distance = _Arc(2)

    def __init__(self, training: Rows) -> None:
        check_numeric("'haversine'", training)
        names = [column.name for column in training.predictors]
        if len(names) != 2:
            raise ValueError(
                f"metric='haversine' needs a latitude and a longitude, but the formula has "
                f"{counted(len(names), 'predictor')}: {listed(names)}. Write 'y ~ lat + lon'."
            )
        self.order = latitude_first(training.predictors)
        latitude, longitude = (names[position] for position in self.order)
        self.description = f"Haversine, in km (latitude {latitude}, longitude {longitude})"

    @override
    def coordinates(self, rows: Rows) -> Floats:
        north, east = (rows.predictors[position] for position in self.order)
        check_degrees(north, east)
        return unit_vectors(north.values, east.values)

    @override
    def rounding_error(self, points: Floats) -> Floats:
        return np.full(len(points), 4 * ROUNDING * EARTH_RADIUS)
