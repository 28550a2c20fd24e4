"""`amsapr export`."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from functools import partial

import numpy as np

from amsapr.cli.console import account, tell
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.model import Model
from amsapr.readers import read_described
from amsapr.rules import Rule, meme
from amsapr.rules.scorer import RuleScorer
from amsapr.storage import load_model
from amsapr.storage.atomic import replacing

_SQL_FLAGS = (
    "table",
    "case_column",
    "order_column",
    "symbol_column",
    "time_column",
    "chain_column",
)
_OWN_FLAGS = {
    "sql": _SQL_FLAGS,
    "regex": ("separator",),
    "meme": ("data",),
    "jax": ("steps", "offset"),
}
_SEPARATORS = " ,;|\t"


def export(args: Namespace) -> None:
    for owner, flags in _OWN_FLAGS.items():
        for flag in flags:
            if owner != args.format and getattr(args, flag) not in (None, []):
                name = "DATA" if flag == "data" else f"--{flag.replace('_', '-')}"
                raise InputError(f"{name} is for --format {owner}, not {args.format}")
    if args.out is not None and args.out.exists():
        raise InputError(f"{args.out} exists, and was left as it is; name a new file")
    if args.format == "jax" and args.out is None and sys.stdout.isatty():
        raise InputError("the JAX function is binary; name a file with --out")
    result = _WRITERS[args.format](load_model(args.model), args)
    # As bytes, since an escape for a narrow encoding would change what a query matches.
    content = result if isinstance(result, bytes) else f"{result}\n".encode()
    if args.out is None:
        sys.stdout.buffer.write(content)
    else:
        with replacing(args.out) as file:
            file.write(content)
        tell(f"wrote {args.out}")


def _sql(model: Model, args: Namespace) -> str:
    given = {flag.removesuffix("_column"): getattr(args, flag) for flag in _SQL_FLAGS}
    names = {key: name for key, name in given.items() if name is not None}
    return _rules(model, args).rule.to_sql(**names, ignore_case=model.schema.ignores_case) + ";"


def _regex(model: Model, args: Namespace) -> str:
    """With several classes, a line for each in order: its label as JSON, a tab, the expression."""
    rule, separator = _rules(model, args).rule, args.separator
    vocabulary = model.schema.vocabulary or ()
    if separator is None and any(len(symbol) != 1 for symbol in vocabulary):
        used = set("".join(vocabulary))
        separator = next((character for character in _SEPARATORS if character not in used), "\x1f")
        tell(f"join each case's tokens with {separator!r}")
    if chains := model.schema.chains or ():
        tell(f"put each case's chains on a line each, in the order {listing(chains)}")
    expression = partial(
        Rule.to_regex,
        separator=separator or "",
        chains=chains,
        ignore_case=model.schema.ignores_case,
    )
    if len(model.labels.classes) == 2:
        return expression(rule)
    lines = [(label, expression(entry)) for label, entry in rule.entries] + [(rule.default, r"\A")]
    return "\n".join(f"{json.dumps(label)}\t{text}" for label, text in lines)


def _json(model: Model, args: Namespace) -> str:
    scorer = _rules(model, args)
    about = {
        "labels": np.array(model.labels.classes).tolist(),
        "scorecard": str(scorer.scorecard),
        "ignore_case": model.schema.ignores_case,
        "is_guess": scorer.is_guess,
        "reports": [asdict(clause) for clause in scorer.clauses],
    }
    return json.dumps(json.loads(scorer.rule.to_json()) | about, indent=2)


def _meme(model: Model, args: Namespace) -> str:
    alphabet, data = meme.alphabet_for(model.schema.vocabulary), None
    if args.data:
        reading = read_described(*args.data, like=model.like, as_test=True)
        tell(account(reading.summary))
        data = reading.data
    if isinstance(model.scorer, RuleScorer):
        cases = None if data is None else model.schema.conform(data)
        return meme.text(meme.motifs_of(model.scorer.rule, alphabet, cases), alphabet)
    if data is None:
        raise InputError("this model's motifs are found in cases: name DATA after the model")
    return meme.text(_reported_motifs(model, data, alphabet), alphabet)


def _reported_motifs(model: Model, data: Sequences, alphabet: str) -> list[meme.Motif]:
    from amsapr.report import Explanation

    motifs = []
    for label, shared in Explanation(model, data).shared_by_class.items():
        for cause in shared.causes:
            if cause.counts is not None:
                is_same = np.equal.outer(list(cause.alphabet.upper()), list(alphabet))
                sites = int(cause.counts.sum(axis=1).max())
                motifs.append(meme.Motif(label, cause.counts @ is_same, sites))
    return motifs


def _jax(model: Model, args: Namespace) -> bytes:
    from amsapr.export import serialize

    return bytes(serialize(model, args.steps, offset=np.array(args.offset or 0.0)))


def _rules(model: Model, args: Namespace) -> RuleScorer:
    if not isinstance(model.scorer, RuleScorer):
        raise InputError(f"--format {args.format} is for rules; fit one with --model rules")
    return model.scorer


_WRITERS: dict[str, Callable[[Model, Namespace], str | bytes]] = {
    "sql": _sql,
    "regex": _regex,
    "json": _json,
    "meme": _meme,
    "jax": _jax,
}
