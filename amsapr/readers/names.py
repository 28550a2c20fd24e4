"""The names that hint at what a column or variable is for, best first, as `key` spells them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

ROLES = {
    "label": "label class classlabel target y labels outcome anomaly isanomaly anomalous abnormal "
    "fault faulty failure attack seizure incident groundtruth normalattack diagnosis",
    "group": "group groupid subject subjectid patient patientid participant participantid "
    "person user groups subjects",
    "case": "case caseid caseconceptname id sequenceid seriesid seqid traceid session sessionid "
    "blockid recordingid recording trialid trial runid run instance instances instanceid "
    "unit unitid machineid deviceid userid customerid orderid entityid series clip ticket",
    "host": "host hostname device machine server node pod station",
    "metric": "metric metricname name field measurement channel variable dimension dim sensor "
    "signal series tag tagname varname parameter kpi",
    "value": "value val values reading varvalue state",
    "time": "timestamp timetimestamp datetime time t ts date eventtime completetimestamp starttime "
    "seconds secs sec elapsed elapsedtime timeinseconds times timesec timeseconds timems timeus "
    "timens timestampms timestampus timestampns timemin timeh xvalue xaxis",
    "order": "step timestep sample samples index idx frame cycle row rownumber position order "
    "timepoint timepoints",
    "sequence": "sequence seq sequences peptide protein dna rna eventsequence events tokens trace "
    "text string features",
    "activity": "activity conceptname activityname event eventname eventtype action eventtemplate "
    "eventid activityid token symbol page",
    "message": "message msg content logmessage log line body renderedmessage mt",
    "file": "file path filename filepath files recording clip",
    "start": "start starttime begin onset from startdate starts startsec startsample startindex",
    "end": "end endtime stop stoptime to until finish enddate ends endsec endsample endindex "
    "offset",
    "duration": "duration length durations durationsec",
    "calendar": "year month day hour minute second millisecond yy yyyy mm dd hh mn ss ms msec "
    "millitm usec nsec nsecs nanosec subsecond fractionalseconds doy weekday dayofweek dayofyear",
    "annotation": "trialtype eventtype annotation stage",
    "rate": "fs sr srate sfreq fsample samplingfrequency samplingrate samplerate rate freq",
    "channels": "channels channelnames chnames electrodes",
    "name": "name accession identifier",
    # Labels that mean that nothing is happening.
    "ordinary": "- 0 false no normal ok none background bckg baseline healthy control interictal "
    "benign good neg negative",
}
# Words that hint at a role from within a longer name.
_HINTS = {
    "time": "time times timestamp timestamps stamp date datetime clock seconds secs millis micros "
    "nanos elapsed utc unix zeit",
    "case": "id case no nr num number ref key order ticket session",
    "activity": "activity event action status step task stage operation",
    "start": "start started begin began onset from opened raised",
    "end": "end ended stop stopped to until closed cleared resolved",
    "duration": "duration length dur",
    "note": "note notes comment comments remark remarks annotation annotations",
}
NAMES = {role: tuple(names.split()) for role, names in ROLES.items()}
ORDINARY = frozenset(NAMES.pop("ordinary"))
_SETTINGS = {*NAMES["rate"], *NAMES["channels"], *NAMES["duration"], *NAMES["calendar"], "samples"}
KNOWN = set().union(*NAMES.values()) - _SETTINGS  # the names that mark a header

_LABEL = re.compile(r"label|anomal|changepoint|outlier|failure|seizure|groundtruth|^rul$")
_PERHAPS_LABEL = re.compile(r"class$|target|(?<!de)fault|attack|incident")
_ID = re.compile(r"(?i:(^|[\W_])([pu]?u?id|index|idx)$|^unnamed)|[a-z]I[dD]$")


@lru_cache(1 << 12)
def key(name: str) -> str:
    """A name without regard to case, blanks or punctuation, but for a final sign, as in V+."""
    name = unicodedata.normalize("NFC", name).casefold().strip()
    return re.sub(r"[\W_]+", "", name) + name[len(name.rstrip("+-")) :]


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-zµμ]+|[A-Z]+(?![a-z])", name)]


def hints_at(role: str, name: str) -> bool:
    return not set(words(name)).isdisjoint(_HINTS.get(role, "").split())


def matching(name: str, names: Sequence[str]) -> list[int]:
    """The places of `name` as it is spelt, else of its other spellings, else of its number."""
    found = [index for index, other in enumerate(names) if other == name]
    found = found or [index for index, other in enumerate(names) if key(other) == key(name) != ""]
    is_number = name.isdecimal() and 0 < int(name[:18]) <= len(names)
    return found or ([int(name) - 1] if is_number else [])


def distinct(names: Sequence[str]) -> list[str]:
    """A montage may list one signal twice; the second becomes "name (2)"."""
    seen, found = Counter[str](), []
    for name in names:
        seen[name] += 1
        found.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return found


def is_label(name: str) -> bool:
    """Whether a column of this name is a label or is made from one, whatever it holds."""
    return bool(_LABEL.search(key(name)))


def may_be_label(name: str) -> bool:
    return is_label(name) or bool(_PERHAPS_LABEL.search(key(name))) or key(name) in NAMES["label"]


def is_id(name: str) -> bool:
    return bool(_ID.search(name))


def may_be_id(name: str) -> bool:
    known = NAMES["order"] + NAMES["group"] + NAMES["case"] + NAMES["name"]
    return not name or is_id(name) or key(name) in known
