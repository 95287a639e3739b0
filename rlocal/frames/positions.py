"""Latitude and longitude, in degrees, as points of the unit sphere."""

import re
from collections.abc import Sequence

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.frames.columns.column import Column

EARTH_RADIUS = 6371.0  # km
_LATITUDE = re.compile(r"(?<![a-z])lat|latitude", re.IGNORECASE)
_LONGITUDE = re.compile(r"(?<![a-z])(lon|lng)|longitude", re.IGNORECASE)


def latitude_first(columns: Sequence[Column]) -> tuple[int, int]:
    """Where the latitude and the longitude are: 0 and 1, unless their names say otherwise."""
    first, second = (
        bool(_LATITUDE.search(c.name)) - bool(_LONGITUDE.search(c.name)) for c in columns
    )
    return (1, 0) if second > first else (0, 1)


def check_degrees(latitude: Column, longitude: Column) -> None:
    """Reject values that are no place on the Earth."""
    for column, role, limit in ((latitude, "latitude", 90), (longitude, "longitude", 360)):
        if (beyond := column.values[abs(column.values) > limit]).size:
            raise ValueError(
                f"{column.name!r} is the {role}, but contains {beyond[0]:g}. Give degrees from "
                f"-{limit} to {limit}, with the latitude first in the formula."
            )


def unit_vectors(latitude: Floats, longitude: Floats) -> Floats:
    """With x, y and z along a new last axis."""
    north, east = np.radians(latitude), np.radians(longitude)
    radius = np.cos(north)
    return np.stack([radius * np.cos(east), radius * np.sin(east), np.sin(north)], axis=-1)
