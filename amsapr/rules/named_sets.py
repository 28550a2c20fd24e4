"""Sets of letters that a field knows by name. A rule writes them in braces, as `{R}`."""

IUPAC = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC"}
IUPAC |= {"B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG"}
AMINO_ACID_CLASSES = {
    "hydrophobic": "ACFILMVW",
    "aliphatic": "ILV",
    "aromatic": "FWY",
    "polar": "NQST",
    "positive": "KR",
    "negative": "DE",
    "charged": "DEKR",
    "small": "AGS",
}

NAMED_SETS = {name: tuple(letters) for name, letters in (IUPAC | AMINO_ACID_CLASSES).items()}
SET_NAMES = {symbols: name for name, symbols in NAMED_SETS.items()}
