"""What sets a class apart, in plain terms, tested on cases that had no part in choosing it."""

from amsapr.report.findings.causes import Cause, Finding
from amsapr.report.findings.study import Shared, Study

__all__ = ["Cause", "Finding", "Shared", "Study"]
