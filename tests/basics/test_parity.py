import pandas as pd

from rlocal.frames.columns.levels import label_text
from tests.reference.cases import r_cases


@r_cases("basics", lambda case: case.name in ("scale", "mahalanobis"))
def test_values(case):
    case.check(value=case.run())


@r_cases("basics", lambda case: case.name == "table")
def test_table(case):
    counts = case.run()
    case.check(value=counts)
    labels = ["NA" if pd.isna(label) else label_text(label) for label in counts.index]
    assert labels == case.expected["rows"]
