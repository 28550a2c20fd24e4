import pytest

from amsapr.data.convert import as_sequences
from amsapr.training import fit
from tests.core.generated import OPTIONS, tone


@pytest.fixture(scope="session")
def fitted():
    """The paper's scorer on `tone`, and its threshold."""
    x, is_positive = tone(30)
    return fit(as_sequences(x), is_positive, 0, OPTIONS)
