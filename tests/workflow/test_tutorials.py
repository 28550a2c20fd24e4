"""Runs every command of the tutorials on the real files."""

import re
import shlex
from glob import glob
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "docs" / "tutorials"
PAGES = {page.stem: page.read_text() for page in FOLDER.glob("*.md")}
# A tutorial's commands build on each other, while each section of the how-to stands alone.
SECTION = re.compile(r"^### .*\((\w+).*\)\n((?s:.*?))(?=^##|\Z)", re.MULTILINE)
PARTS = {name: text for name, text in PAGES.items() if name != "how-to" and "```sh" in text}
PARTS |= dict(SECTION.findall(PAGES["how-to"]))

# What each part must print. Cross-validation costs a fit for each fold, so few parts keep it.
EXPECTED = {
    "eeg-ecg": [r"E_S \(100 of 500", "5.76 ms", "power", r"V \(992 of 2,95\d", "wrote beats.html"],
    "machines": ["changepoint +unused", "8 channels", "[Cc]aught 1 of 1", '"event": "raised"'],
    "dna-proteins": ["motif [A-Z]*[CY]A[SCG][YCT]AG[RAG][KGT]GG", "count of C", "AP01235,.*,AMP"],
    "logs": ["occurs in 2,807 cases", "AMOUNT_REQ", "wrote cancelled.sql", r"abnormal \(16,838"],
    "NAB": ["blocks of time", r"\n2014-02-0\d \S+,2014-02-", "[Cc]aught [34] of 4"],
    "EDF": ["T1 or T2", "6.25 ms"],
    "UCR": [r"id,score,label\n(.*,-?1\n){61}", "61 cases given here"],
    "splice": [r"EI \(767 of 3,190", r"\+ \(53 of 106", "Rule (?s:.*)Rule "],
    "peptides": [r"\(116 of 949", "Rule "],
    "JUND": [r"1 \(1,000 of 2,000", "groups: 1,000", "Rule", "wrote jund.html"],
    "BGL": ["400 windows", "Rule(?s:.*)FATAL", "wrote alerts.html"],
    "sepsis": ["occurs in 110 cases", "prefixes of 1,050 cases", "symbol counts"],
}
CROSS_VALIDATED = {"NAB", "UCR", "sepsis"}


def commands(text):
    """The arguments of each, with any `?` filled in as a shell would."""
    script = "".join(re.findall("```sh\n(.*?)```", text, re.DOTALL))
    for line in script.replace("\\\n", "").splitlines():
        words = shlex.split(line)[1:]
        yield [each for word in words for each in (sorted(glob(word)) if "?" in word else [word])]


def test_every_command_is_run():
    assert set(PARTS) == set(EXPECTED)
    assert "".join(PARTS.values()).count("```sh") == "".join(PAGES.values()).count("```sh")


@pytest.mark.parametrize("part", EXPECTED)
def test_part(part, command, real_data):
    Path("data").symlink_to(real_data)
    printed = ""
    for arguments in commands(PARTS[part]):
        folds = ["--folds", 2 * (part in CROSS_VALIDATED)] * (arguments[0] == "fit")
        status, out, err = command(*arguments, *folds)
        assert status == 0, err
        printed += out + err
    assert [text for text in EXPECTED[part] if not re.search(text, printed)] == [], printed
    if part == "splice":
        found = re.search(r"from position (\d+) read (\S+)", Path("donor.html").read_text())
        assert found[2][31 - int(found[1]) :].startswith("GT")
