"""Why a model fired: as data, as plots, and as one page that opens offline."""

from amsapr.report.explanation import Explanation, check_report_target

__all__ = ["Explanation", "check_report_target"]
