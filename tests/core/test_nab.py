"""The NAB experiment, on made-up files and on the real ones."""

import hashlib
import json
import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from amsapr.errors import InputError
from experiments.common import fits, locations
from experiments.common.settings import NETWORKS
from experiments.nab import data, experiment
from experiments.nab.statistics import corrected_p, paired_p
from tests.core.generated import OPTIONS

ROOT = Path(__file__).parents[2]
FILES = {
    "realA/good.csv": (10_001, 4),
    "realA/short.csv": (10_000, 4),
    "realA/lone.csv": (10_001, 1),
    "artificialB/fake.csv": (10_001, 4),
}


@pytest.fixture
def nab(tmp_path):
    """A NAB folder in which one file passes the filter. Its anomalies are 66 raised rows."""
    folder, windows = tmp_path / "nab", {}
    for name, (rows, anomalies) in FILES.items():
        times = pd.date_range("2020-01-01", periods=rows, freq="5min")
        values = np.random.default_rng(0).normal(size=rows)
        windows[name] = []
        for start in range(1000, 1000 * anomalies + 1, 1000):
            values[start : start + 66] += 5
            windows[name].append([f"{times[start]}.000000", f"{times[start + 65]}.000000"])
        (folder / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        table = pd.DataFrame({"timestamp": times, "value": values})
        table.to_csv(folder / "data" / name, index=False)
    (folder / "labels").mkdir()
    (folder / data.LABELS).write_text(json.dumps(windows))
    return folder


@pytest.fixture
def served(nab, tmp_path, monkeypatch):
    """A loopback server of that folder, and a call that downloads from it."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    files = [path for path in nab.rglob("*") if path.is_file()]
    lines = [f"{p.relative_to(nab)} {hashlib.sha256(p.read_bytes()).hexdigest()}" for p in files]
    (tmp_path / "sums.txt").write_text("\n".join(lines))
    handler = partial(SimpleHTTPRequestHandler, directory=nab)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        yield server, partial(data.download, url, tmp_path / "sums.txt", tmp_path / "cache")
        server.shutdown()


def test_files_are_selected_by_the_filter(nab):
    (name, cases), *others = data.load(nab).items()
    assert (name, others) == ("good", [])
    assert cases.starts[cases.labels].tolist() == [1001, 2001, 3001, 4001]
    assert set(cases.lengths) == {64}
    assert [case.mean() > 2 for case in cases] == cases.labels.tolist()


def test_negatives_avoid_the_whole_of_each_anomaly():
    cases = data.cut(np.arange(50.0), [(9, 18), (26, 38)])
    assert cases.starts.tolist() == [0, 9, 18, 28, 38]
    assert cases.labels.tolist() == [False, True, False, True, False]


def test_the_real_files_give_the_papers_twelve(real_data):
    files = data.load(real_data / "nab")
    sizes, positives = zip(*((len(d), d.labels.sum()) for d in files.values()), strict=True)
    assert (len(files), min(sizes), max(sizes)) == (12, 18, 48)
    assert (min(positives), max(positives)) == (2, 5)
    for name, checksum in map(str.split, data.CHECKSUMS.read_text().splitlines()):
        assert hashlib.sha256((real_data / "nab" / name).read_bytes()).hexdigest() == checksum


def test_data_is_looked_for_in_order(nab, tmp_path, monkeypatch):
    (tmp_path / "beside" / "nab").mkdir(parents=True)
    monkeypatch.setattr(locations, "BESIDE_CHECKOUT", tmp_path / "beside")
    monkeypatch.setenv("AMSAPR_DATA", str(nab.parent))
    assert locations.find("nab", str(tmp_path)) == tmp_path
    assert locations.find("nab", None) == nab
    monkeypatch.delenv("AMSAPR_DATA")
    assert locations.find("nab", None) == tmp_path / "beside" / "nab"
    assert locations.find("other", None) is None


def test_download_happens_once(served):
    server, download = served
    assert list(data.load(download())) == ["good"]
    server.shutdown()
    server.server_close()
    assert list(data.load(download())) == ["good"]


def test_a_changed_download_is_refused(served, nab, tmp_path):
    (nab / "data/realA/good.csv").write_text("timestamp,value\n")
    with pytest.raises(InputError, match="checksum is wrong"):
        served[1]()
    assert not (tmp_path / "cache/data/realA/good.csv").exists()


def test_a_failed_download_says_what_to_do(served, nab):
    (nab / data.LABELS).unlink()
    with pytest.raises(InputError, match=r"(?s)git clone .* --data_dir=NAB"):
        served[1]()


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        (data.LABELS, "{", "combined_windows.json does not map"),
        ("data/realA/good.csv", "timestamp,value\n2020-01-01,x\n", "cannot read .*good.csv"),
        ("data/realA/good.csv", "timestamp,value\n2020-01-01,\n", "good.csv, line 2"),
        ("data/realA/good.csv", "timestamp,value\n2020-01-01,1\n", "no real file"),
    ],
)
def test_bad_data_is_refused(nab, path, text, message):
    (nab / path).write_text(text)
    with pytest.raises(InputError, match=message):
        data.load(nab)


def test_paired_tests():
    differences = np.array([0.1, 0.3, 0.2, 0.0])
    assert paired_p(differences) == pytest.approx(stats.ttest_1samp(differences, 0).pvalue)
    # t = 0.15 / sqrt((1/4 + 1) / 60) = 1.0392, with 3 degrees of freedom
    assert corrected_p(differences, folds=2) == pytest.approx(0.3751, abs=1e-3)
    assert paired_p(np.zeros(4)) == 1


def test_the_experiment_writes_its_results_and_resumes(nab, tmp_path, monkeypatch):
    out, ran, run_fit = tmp_path / "out", [], fits.Fit.run
    monkeypatch.setattr(fits.Fit, "run", lambda fit, mesh: ran.append(fit) or run_fit(fit, mesh))
    protocol = {"trials": 1, "folds": 2, "seed": 0, "workers": 2}
    run = partial(experiment.run, data.load(nab), NETWORKS, folder=out, **protocol)
    report = run(replace(OPTIONS, steps=50))
    auroc = pd.read_csv(out / "folds.csv").groupby("method")["auroc"].mean()
    assert auroc.pop("always_normal") == 0.5 and len(auroc) == 5 and (auroc > 0.99).all()
    assert len(json.loads((out / "folds.json").read_text())) == len(ran) == 12
    assert len(list(out.glob("*.png"))) == 3 and len(pd.read_csv(out / "tests.csv")) == 15

    journal = (out / "journal.jsonl").read_text()
    (out / "journal.jsonl").write_text(journal[:-20])
    monkeypatch.setattr(experiment.figures, "draw", lambda *_: None)
    assert run(replace(OPTIONS, steps=50)) == report and len(ran) == 13
    run(replace(OPTIONS, steps=50, strength=1.0))
    assert sorted(fit.method for fit in ran[13:]) == ["ams_apr", "ams_apr", "apr", "apr"]


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--trials=0", "trials"),
        ("--methods=best", "--methods takes"),
        ("--scales=1,x", "--scales takes whole numbers"),
        ("--temperature=0", "--temperature must"),
    ],
)
def test_bad_flags_give_one_message(nab, tmp_path, flag, message):
    command = ["-m", "experiments.nab", flag, f"--data_dir={nab}", f"--out_dir={tmp_path}"]
    result = subprocess.run([sys.executable, *command], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 2 and message in result.stderr and "Traceback" not in result.stderr
