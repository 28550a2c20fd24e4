"""Running a model along recordings and streams.

`cutting` places the windows, `scoring` scores them, and `alarms` raises and ends alarms. `scan`
takes whole recordings through these three, and `Monitor` takes rows as they come.
"""

from amsapr.scanning.alarms import Alarm
from amsapr.scanning.detection import Detection
from amsapr.scanning.monitor import Monitor
from amsapr.scanning.recorded import Scan, scan

__all__ = ["Alarm", "Detection", "Monitor", "Scan", "scan"]
