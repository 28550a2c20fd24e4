"""Runs every command of docs/tutorials/how-to.md on the real files."""

import re
import shlex
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "tutorials" / "how-to.md").read_text()
SECTIONS = dict(re.findall(r"^### .*\((\w+).*\)\n((?s:.*?))(?=^##|\Z)", PAGE, re.MULTILINE))

# What each section must print. Cross-validation is one more fit a fold, so few sections keep it.
EXPECTED = {
    "NAB": ["blocks of time", r"\n2014-02-0\d \S+,2014-02-", "caught [34] of 4"],
    "Bonn": [r"E_S \(100 of 500", "5.76 ms"],
    "SKAB": ["8 channels", "Scales"],
    "EDF": ["T1 or T2", "6.25 ms"],
    "MIT": [r"V \(992 of 2,95\d", "around each annotation", "wrote beats.html"],
    "UCR": [r"id,score,label\n(.*,-?1\n){61}", "61 cases given here"],
    "splice": [r"EI \(767 of 3,190", r"\+ \(53 of 106", "Rule (?s:.*)Rule "],
    "peptides": [r"\(116 of 949", "Rule "],
    "CTCF": ["Rule:"],
    "JUND": [r"1 \(1,000 of 2,000", "groups: 1,000", "Rule", "wrote jund.html"],
    "BGL": ["400 windows", "Rule(?s:.*)FATAL", "wrote alerts.html"],
    "HDFS": [r"abnormal \(16,838", "Rule "],
    "sepsis": ["occurs in 110 cases", "prefixes of 1,050 cases", "symbol counts"],
    "BPI": ["occurs in 2,807 cases", "AMOUNT_REQ", "Rule", "wrote cancelled.html"],
}
CROSS_VALIDATED = {"NAB", "UCR", "sepsis"}
CTCF_MOTIF = "motif [A-Z]*[CY]A[SCG][YCT]AG[RAG][KGT]GG"


def test_every_command_on_the_page_is_run():
    assert list(SECTIONS) == list(EXPECTED)
    assert sum(text.count("```sh") for text in SECTIONS.values()) == PAGE.count("```sh")


@pytest.mark.parametrize("section", EXPECTED)
def test_section(section, command, real_data):
    Path("data").symlink_to(real_data)
    script = "".join(re.findall("```sh\n(.*?)```", SECTIONS[section], re.DOTALL))
    printed = ""
    for line in script.replace("\\\n", "").splitlines():
        _, *arguments = shlex.split(line)
        folds = ["--folds", 2 * (section in CROSS_VALIDATED)] * (arguments[0] == "fit")
        status, out, err = command(*arguments, *folds)
        assert status == 0, err
        printed += out + err
    assert [text for text in EXPECTED[section] if not re.search(text, printed)] == [], printed
    if section == "CTCF":
        assert re.search(CTCF_MOTIF, Path("ctcf.html").read_text())
    if section == "splice":
        found = re.search(r"from position (\d+) read (\S+)", Path("donor.html").read_text())
        assert found[2][31 - int(found[1]) :].startswith("GT")
