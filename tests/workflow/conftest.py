import pytest

import amsapr
from amsapr.cli import run
from amsapr.data.synthetic import motif_sequences, tone_bursts


@pytest.fixture(scope="session")
def tones():
    """A default signal model, and new data of its kind."""
    return amsapr.MultiScaleClassifier(random_state=0).fit(tone_bursts().data), tone_bursts(seed=1)


@pytest.fixture(scope="session")
def motifs():
    """A default rule model, and new data of its kind."""
    model = amsapr.RuleClassifier(random_state=0).fit(motif_sequences().data)
    return model, motif_sequences(seed=1)


@pytest.fixture(params=["tones", "motifs"])
def fitted(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs `amsapr` in an empty folder; returns the status, standard output and standard error."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        status = run(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return command
