import copy
import errno
import json
import os
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import amsapr
from amsapr import InputError, load, save
from amsapr.storage import archive, load_model
from amsapr.storage.arrays import index_of, read_arrays, write_arrays
from tests.workflow.saved import make


@pytest.fixture(scope="module")
def saved_bytes():
    return {name: (make.FOLDER / f"{name}.amsapr").read_bytes() for name in make.KINDS}


@pytest.fixture
def saved(motifs, tmp_path):
    save(motifs[0], tmp_path / "model")
    return tmp_path / "model"


def rewritten(path, change):
    with zipfile.ZipFile(path) as members:
        manifest = json.loads(members.read(archive.MANIFEST))
    change(manifest)
    with zipfile.ZipFile(path, "w") as members:
        members.writestr(archive.MANIFEST, json.dumps(manifest))
    return path


def test_saving_pickling_and_copying_keep_the_model(fitted, tmp_path):
    model, planted = fitted
    save(model, tmp_path / "new folder" / "model")
    loaded = load(tmp_path / "new folder" / "model")
    for twin in (loaded, pickle.loads(pickle.dumps(model)), copy.deepcopy(model), model):
        assert type(twin) is type(model) and twin.get_params() == model.get_params()
        assert twin.model_.schema == model.model_.schema
        assert twin.model_.labels == model.model_.labels
        np.testing.assert_array_equal(
            twin.decision_function(planted.data), model.decision_function(planted.data)
        )
    assert os.listdir(tmp_path / "new folder") == ["model"]


@pytest.mark.parametrize("name", make.KINDS)
def test_models_saved_by_the_first_release_still_give_their_scores(name):
    model, data = load(make.FOLDER / f"{name}.amsapr"), make.new_cases(name)
    expected = json.loads((make.FOLDER / "scores.json").read_text())[name]
    np.testing.assert_allclose(model.decision_function(data), expected, rtol=1e-3, atol=1e-3)
    assert np.ptp(expected) > 0.02


def test_every_kind_of_scorer_has_a_kept_model():
    kept = [load_model(make.FOLDER / f"{name}.amsapr").scorer for name in make.KINDS]
    names = {f"{type(scorer).__module__}:{type(scorer).__name__}" for scorer in kept}
    assert names == set(amsapr.storage.SCORERS.values())


def test_arrays_of_any_name_type_and_size_come_back(tmp_path):
    arrays = {
        "a/b.c": np.array([1e9 + 1e-3]),
        "..": np.array(2**40),
        "empty": np.zeros((0, 3), np.float32),
        "mask": np.eye(2, dtype=bool),
    }
    with zipfile.ZipFile(tmp_path / "arrays.zip", "w") as members:
        write_arrays(members, arrays)
        restored = read_arrays(members, json.loads(json.dumps(index_of(arrays))))
    for name, array in restored.items():
        np.testing.assert_array_equal(array, arrays[name], strict=True)


def test_other_files_are_never_overwritten(motifs, tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    for target, message in ((tmp_path, "holds other files"), (tmp_path / "thesis.txt", "is not")):
        with pytest.raises(InputError, match=message):
            save(motifs[0], target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["years of work"]


def test_an_earlier_model_is_replaced_and_stays_private(tones, saved):
    saved.chmod(0o600)
    save(tones[0], saved)
    assert type(load(saved)) is type(tones[0]) and saved.stat().st_mode & 0o777 == 0o600


def test_a_full_disk_leaves_the_earlier_model(motifs, saved, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save(copy.copy(motifs[0]).set_params(random_state=5), saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]


def test_being_killed_while_saving_leaves_the_earlier_model(motifs, saved):
    script = (
        "import os, sys, pathlib; from amsapr.storage.atomic import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as file:\n"
        "    file.write(b'half'); file.flush(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, saved]).returncode == 9
    assert load(saved).rule_ == motifs[0].rule_


@settings(max_examples=40)
@given(st.sampled_from(["signals", "rules"]), st.floats(0, 0.999), st.booleans())
def test_a_damaged_model_is_refused_or_unharmed(tmp_path_factory, saved_bytes, name, where, cut):
    whole, path = saved_bytes[name], tmp_path_factory.mktemp("damaged") / "model"
    at = int(where * len(whole))
    path.write_bytes(whole[:at] + (b"" if cut else bytes([whole[at] ^ 0x55]) + whole[at + 1 :]))
    try:
        model = load(path)
    except InputError as error:
        assert "damaged" in str(error) or "expands" in str(error)
    else:
        expected = json.loads((make.FOLDER / "scores.json").read_text())[name]
        assert not cut
        assert model.decision_function(make.new_cases(name)) == pytest.approx(expected, abs=1e-2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(format=archive.FORMAT + 1), "newer format"),
        (lambda manifest: manifest["scorer"].update(kind="os:getcwd"), "needs a newer amsapr"),
        (lambda manifest: manifest.pop("labels"), "damaged"),
    ],
)
def test_a_file_that_is_not_understood_is_refused(saved, change, message):
    with pytest.raises(InputError, match=message):
        load(rewritten(saved, change))


def test_a_pickle_is_not_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "model").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(InputError, match="not an amsapr model"):
        load(tmp_path / "model")
    assert not (tmp_path / "ran").exists()


def test_other_refusals(saved, monkeypatch):
    with pytest.raises(InputError, match="not fitted"):
        save(amsapr.RuleClassifier(), saved)
    with pytest.raises(InputError, match="no model file"):
        load(saved.parent / "absent")
    monkeypatch.setattr(archive, "MAX_EXPANDED_BYTES", 100)
    with pytest.raises(InputError, match="the limit"):
        load(saved)
