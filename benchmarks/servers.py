"""Paging on six servers: fit on the first 60% of each labelled file, and scan the rest.

python -m benchmarks.servers DATA/servers OUT [--earlier CHECKOUT]. Each server's results are kept
in OUT, so a second run only draws. CHECKOUT is another version of amsapr to run beside this one.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import warnings
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import amsapr
from amsapr import scanning
from amsapr.readers import read_whole

TRAINED_ON = 0.6
SHARES_FIRING = np.geomspace(0.002, 0.9, 60)


def measure(earlier: Path, later: Path) -> dict[str, Any]:
    data = amsapr.read(earlier)
    model = amsapr.MultiScaleClassifier(random_state=0).fit(data).model_
    reading = read_whole(later, like=data, split_at_gaps=False)
    incidents = np.zeros((0, 2), int) if reading.incidents is None else reading.incidents
    found = scanning.scan(model, reading.data)
    thresholds, urgent = np.quantile(found.log_odds, 1 - SHARES_FIRING), model.paging.urgent

    def under(**changes: float) -> dict[str, Any]:
        plan = replace(found.plan, model=replace(model, paging=replace(model.paging, **changes)))
        return asdict(replace(found, plan=plan).detection(None, incidents))

    return {
        "hours": found.hours(incidents),
        "persistence": found.plan.setting(None, None).persistence,
        "as predict": asdict(found.detection(model.threshold, incidents)),
        "no pauses": under(quiet=0),
        "default": under(),
        "curve": [under(threshold=t, with_change=t, urgent=max(t, urgent)) for t in thresholds],
    }


def measure_checkout(checkout: Path, earlier: Path, later: Path) -> dict[str, int]:
    def run(*arguments: object) -> str:
        command = [sys.executable, "-m", "amsapr", *map(str, arguments)]
        env = os.environ | {"PYTHONPATH": str(checkout)}
        done = subprocess.run(command, cwd=checkout, env=env, capture_output=True, check=True)
        return done.stderr.decode()

    model = earlier.with_suffix(".amsapr")
    run("fit", earlier, "--out", model, "--folds", 0)
    summary = run("scan", model, later)
    if found := re.search(r"caught (\d+) of \d+ incidents; false alarms: (\d+)", summary):
        return {"caught": int(found[1]), "false_alarms": int(found[2])}
    return {"caught": 0, "false_alarms": int(summary.split()[-1])}


def results(path: Path, out: Path, checkout: Path | None) -> dict[str, Any]:
    name, table = path.name.partition("_")[0], pd.read_csv(path)
    earlier, later, cut = out / f"{name}.csv", out / f"{name}-later.csv", TRAINED_ON * len(table)
    table[: int(cut)].to_csv(earlier, index=False)
    table[int(cut) :].to_csv(later, index=False)

    def kept(part: str, work: Any) -> Any:
        if not (file := out / f"{name}-{part}.json").exists():
            file.write_text(json.dumps(work()))
        return json.loads(file.read_text())

    found = {"name": name} | kept("now", lambda: measure(earlier, later))
    if checkout:
        found["earlier"] = kept("earlier", lambda: measure_checkout(checkout, earlier, later))
    return found


def draw(servers: list[dict[str, Any]], path: Path) -> None:
    figure = Figure(figsize=(12, 4.2), layout="constrained")
    columns = figure.subplots(2, len(servers), sharey="col").T
    for (upper, lower), server in zip(columns, servers, strict=True):
        curve, default = pd.DataFrame(server["curve"]), server["default"]
        for axes, cost, scale in ((upper, "false_alarms", 1), (lower, "in_alarm", 100)):
            axes.plot(curve[cost] * scale, curve["caught"], ".-", ms=3, lw=0.8, label="thresholds")
            axes.plot(default[cost] * scale, default["caught"], "o", color="C3", label="default")
        lower.plot(curve["in_alarm"] * 100, curve["by_chance"], ":", color="grey", label="chance")
        if earlier := server.get("earlier"):
            upper.plot(earlier["false_alarms"], earlier["caught"], "kx", label="0.1.0")
        upper.set(title=server["name"], xlabel=f"false alarms in {server['hours']:.0f} h")
        lower.set(xlabel="time in alarm (%)", yticks=range(default["incidents"] + 1))
        lower.set_ylim(-0.3, max(default["incidents"], 1) + 0.3)
    for axes in columns[0]:
        axes.set_ylabel("incidents caught")
        axes.legend(fontsize="small", loc="lower right")
    figure.savefig(path, dpi=100)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("data", type=Path)
    flags.add_argument("out", type=Path)
    flags.add_argument("--earlier", type=Path)
    args = flags.parse_args()
    warnings.simplefilter("ignore", amsapr.Notice)
    args.out.mkdir(parents=True, exist_ok=True)
    paths = sorted(args.data.glob("*_test.csv.gz"))
    servers = [results(path, args.out.resolve(), args.earlier) for path in paths]
    print("server, hours, incidents; caught and false alarms for each setting; the default's rest")
    for server in servers:
        default = server["default"]
        cells = [server["name"], f"{server['hours']:.0f}", default["incidents"]]
        for name in ("earlier", "as predict", "no pauses", "default"):
            if one := server.get(name):
                share = f", {one['in_alarm']:.1%} in alarm" if "in_alarm" in one else ""
                cells.append(f"{name} {one['caught']}, {one['false_alarms']}{share}")
        cells += [f"{default['by_chance']:.1f} by chance", f"persistence {server['persistence']}"]
        print(*cells, f"delay {default['delay']}", sep=" | ")
    draw(servers, args.out / "servers.png")


if __name__ == "__main__":
    main()
