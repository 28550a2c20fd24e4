"""Zones, spacing and gaps survive from the file to the cases."""

import numpy as np
import pandas as pd
import pytest

from amsapr import InputError, Notice, read
from amsapr.readers import read_whole
from tests.readers.helpers import noise, rows, stamps


def recording(seconds, **more):
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")
    return pd.DataFrame({"time": times, "value": noise(len(times)), **more})


def uneven(count, mean):
    return np.cumsum(np.random.default_rng(0).exponential(mean, count)).round(3)


def test_the_zone_and_the_units_are_kept(write):
    times = [f"{time}+09:00" for time in stamps(9)]
    data = read(write("a.csv", ["time,Fp1 [uV],b", *rows(times, noise(9), noise(9, seed=1))]))
    assert data.zone == "+09:00" and str(data.times[0]).startswith("2024-01-30T14:59")
    assert data.channel_units == ("uV", "")
    frame = recording(range(9))
    assert read(frame.assign(time=frame.time.dt.tz_localize("Asia/Tokyo"))).zone == "Asia/Tokyo"


@pytest.mark.parametrize("step", [60, 900, 1800])
def test_the_repeated_autumn_hour_keeps_the_order_of_the_file(step):
    seconds = np.arange(0, 6 * 3600, step)
    frame = recording(seconds - 3600 * (seconds >= 3 * 3600))
    with pytest.warns(Notice, match="an hour repeats"):
        data = read(frame)
    assert data.values[:, 0].tolist() == frame.value.tolist()
    assert data.rate == pytest.approx(1 / step)


def test_uneven_samples_are_put_on_the_clock_of_the_model_or_refused():
    trained = read(recording(np.arange(400) * 60, label=np.arange(400) // 100 % 2))
    with pytest.raises(InputError, match=r"about every (9\d\d ms|1(\.\d+)? s).*one every 60 s"):
        read_whole(recording(uneven(3000, 1)), like=trained)
    frame = recording(uneven(300, 50))
    data = read_whole(frame, like=trained).data
    assert data.rate == trained.rate and set(np.diff(data.times)) == {np.timedelta64(60, "s")}
    assert (
        data.values[:-1, 0].tolist() == frame.set_index("time").value.asof(data.times[:-1]).tolist()
    )


@pytest.mark.parametrize("seconds", [np.arange(600.0), uneven(600, 1)])
def test_a_recording_is_broken_at_a_long_gap_without_a_window(seconds):
    frame = recording(seconds + 30 * 86400 * (np.arange(600) >= 250))
    assert read_whole(frame).data.lengths.tolist() == [250, 350]
    assert read(frame, window=50, stride=40).positions.tolist()[5:7] == [200, 250]


def test_incidents_of_three_kinds_stay_three_classes(write):
    frame = recording(range(900))
    listed = write("i.tsv", "onset\tduration\ttrial_type\n100\t100\tT1\n200\t100\tT2\n")
    data = read(frame, incidents=listed, window=20, stride=10)
    assert data.positions[data.labels == "T1"].tolist() == list(range(90, 181, 10))
    assert data.positions[data.labels == "T2"].tolist() == list(range(200, 291, 10))
    assert data.read_options["negative"] == "unannotated" and "positive" not in data.read_options
    assert read_whole(frame, incidents=listed, positive="T1").incidents.tolist() == [[100, 200]]
    with pytest.raises(InputError, match="no sample has the label 'zzz'"):
        read(frame, incidents=listed, positive="zzz")


def test_the_ordinary_label_can_be_named():
    frame = recording(range(900), label=np.repeat(["leak", "idle", "jam"], 300))
    data = read(frame, negative="idle")
    assert set(data.labels) == {"leak", "idle", "jam"}
    assert read_whole(frame, like=data).incidents.tolist() == [[0, 300], [600, 900]]


def test_a_log_file_in_a_class_folder_is_one_case(tmp_path, write):
    for n in range(6):
        write(f"{'ab'[n % 2]}/{n}.log", [f"user {n} logs in", f"job {n}{n} done", "idle now"])
    assert read(tmp_path).lengths.tolist() == [3] * 6
