"""Independent units: the cases that stay on one side of any split, and count once as evidence."""

from amsapr.data.units.counting import unit_counts, unit_weights
from amsapr.data.units.joining import with_units

__all__ = ["unit_counts", "unit_weights", "with_units"]
