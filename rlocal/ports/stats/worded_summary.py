"""A summary that prints as R's does. Imported on first use, as statsmodels loads slowly."""

from typing_extensions import override

from rlocal.models.report import Report
from rlocal.models.summary import ReportSummary


class WordedSummary(ReportSummary):
    """A report, with other `text` for the console."""

    def __init__(self, report: Report, text: str) -> None:
        super().__init__(report)
        self.text = text

    @override
    def as_text(self) -> str:
        return self.text
