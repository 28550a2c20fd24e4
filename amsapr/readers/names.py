"""The names that say what a column or variable is for, best first, as `cells.key` spells them."""

import re

from amsapr.readers.cells import key

ROLES = {
    "label": "label class classlabel target y labels outcome anomaly isanomaly anomalous abnormal "
    "fault faulty failure attack seizure incident groundtruth normalattack diagnosis",
    "group": "group groupid subject subjectid patient patientid participant participantid "
    "person user groups subjects",
    "case": "case caseid caseconceptname id sequenceid seriesid seqid traceid session sessionid "
    "blockid recordingid recording trialid trial runid run instance instances instanceid "
    "unit unitid machineid deviceid userid customerid orderid entityid series clip ticket",
    "time": "timestamp timetimestamp datetime time t ts date eventtime completetimestamp starttime "
    "seconds secs elapsed elapsedtime timeinseconds times timesec timeseconds timems timeus timens "
    "timestampms timestampus timestampns timemin timeh",
    "order": "step timestep sample samples index idx frame cycle row rownumber position order "
    "timepoint timepoints",
    "sequence": "sequence seq sequences peptide protein dna rna eventsequence events tokens trace "
    "text string features",
    "activity": "activity conceptname activityname event eventname eventtype action eventtemplate "
    "eventid activityid token symbol page",
    "file": "file path filename filepath files recording clip",
    "start": "start starttime begin onset from startdate starts startsec startsample startindex",
    "end": "end endtime stop to until finish enddate ends endsec endsample endindex offset",
    "annotation": "trialtype annotation description eventtype type stage event",
    "duration": "duration length durations durationsec",
    "rate": "fs sr srate sfreq samplingfrequency samplingrate samplerate rate freq",
    "channels": "channels channelnames chnames electrodes",
    "name": "name accession identifier",
}
NAMES = {role: tuple(names.split()) for role, names in ROLES.items()}
KNOWN = frozenset({"value"}).union(*(v for k, v in NAMES.items() if k != "annotation"))

_LABEL = re.compile(r"label|anomal|changepoint|outlier|failure|seizure|groundtruth|^rul$")
_PERHAPS_LABEL = re.compile(r"class$|target|(?<!de)fault|attack|incident")
_ID = re.compile(r"(?i:(^|[\W_])(u?u?id|index|idx)$|^unnamed)|[a-z]I[dD]$")


def is_label(name: str) -> bool:
    """Whether a column of this name is a label or is made from one, whatever it holds."""
    return bool(_LABEL.search(key(name)))


def may_be_label(name: str) -> bool:
    return bool(_PERHAPS_LABEL.search(key(name))) or key(name) in NAMES["label"]


def flags_label(name: str) -> bool:
    """Such as is_fault or binary_label."""
    plain = key(name)
    return plain.endswith("label") or re.sub("^(is|has)", "", plain) in NAMES["label"]


def is_identifier(name: str) -> bool:
    known = NAMES["order"] + NAMES["group"] + NAMES["case"] + NAMES["name"]
    return not name or bool(_ID.search(name)) or key(name) in known
