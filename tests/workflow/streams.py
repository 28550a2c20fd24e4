"""Recordings with spikes at known places, and models that find them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax

from amsapr.data.labels import Labels
from tests.workflow.doubles import Peak, PeakClassifier, spiked


@dataclass(frozen=True)
class SpikeOrDip(Peak):
    def log_probabilities(self, data):
        logits = [(0, np.nanmax(case[:, 0]) - 4.5, -np.nanmin(case[:, 0]) - 5) for case in data]
        return log_softmax(logits, axis=1)


MODEL = PeakClassifier().fit(*spiked(length=20)).model_
THREE = replace(
    MODEL, scorer=SpikeOrDip(), labels=Labels(("calm", "spike", "dip")), offsets=np.zeros(3)
)


def recording(length, spikes, height=10):
    values = np.sin(np.arange(length))
    values[spikes] = height
    return values
