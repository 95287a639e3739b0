"""The selectors of a bandwidth matrix, by the names that users give them."""

from rlocal.bandwidths.matrix_cv import LeastSquaresCrossValidation, SmoothedCrossValidation
from rlocal.bandwidths.matrix_plug_in import PlugInMatrix
from rlocal.bandwidths.matrix_selector import MatrixSelector, NormalScale

MATRIX_SELECTORS: dict[str, MatrixSelector | NormalScale] = {
    "Hpi": PlugInMatrix(),
    "Hscv": SmoothedCrossValidation(),
    "Hns": NormalScale(),
    "Hlscv": LeastSquaresCrossValidation(),
    "Hpi_diag": PlugInMatrix(is_diagonal=True),
}
