"""A background for positives alone: each sequence shuffled, with its pairs of letters kept."""

import random
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.labels.values import named_positive
from amsapr.readers.request import Request


def with_background(data: Sequences, request: Request) -> Sequences:
    """The positives, each followed by its shuffle, which is in its group."""
    if data.vocabulary is None or data.values.shape[1] > 1:
        raise InputError("`background` is for sequences of symbols, such as DNA or proteins")
    present = [] if data.labels is None else sorted(set(data.labels.tolist()))
    named = named_positive(present, request)
    if len(present) > 1 and not request.training:
        return data  # it has negatives of its own
    if len(present) > 1 and not named:
        raise InputError(
            f"the sequences have the labels {listing(present)}; with `background`, "
            "name the `positive` ones"
        )
    if len(named) < len(present) > 1:
        data = data[np.isin(np.asarray(data.labels), np.array(named, object))]
        others = listing(set(present) - set(named))
        request.remark("with `background`, sequences of other labels are left out", others)
    positive = next(iter(request.options.positive), "1")
    own = data.labels if named and data.labels is not None else np.full(len(data), positive, object)
    rng = random.Random(0)
    steps = []
    for case in data:
        steps += [letters := case[:, 0].tolist(), shuffled(letters, rng)]
    pairs = data[np.repeat(np.arange(len(data)), 2)]
    is_copy = np.arange(len(pairs)) % 2 == 1
    ids = np.asarray(pairs.ids)
    # Ids may recur, as FASTA names do, so a pair is known by its number.
    groups = (np.arange(len(pairs)) // 2 + 1).astype(str) if pairs.groups is None else pairs.groups
    labels = np.where(is_copy, "0" if positive == "1" else "shuffled", own.repeat(2))
    request.show("background", "a shuffle of each sequence, with the same pairs of letters")
    return replace(
        pairs,
        values=np.concatenate(steps).astype(data.values.dtype)[:, None],
        starts=np.cumsum(pairs.lengths) - pairs.lengths,
        ids=np.where(is_copy, ids + " shuffled", ids),
        labels=labels.astype(object),
        groups=groups,
        times=None,
        lines=None,
        step_attributes=None,
    )


def shuffled(letters: list[int], rng: random.Random) -> list[int]:
    """Drawn evenly from the sequences with the same ends and the same count of each pair.

    Such a sequence is a walk that uses each pair once. The pairs by which it last leaves each
    letter form a tree, which is drawn first; the others may come in any order.
    """
    following = defaultdict(list)
    for letter, after in pairwise(letters):
        following[letter].append(after)
    last_exit, in_tree = {}, set(letters[-1:])
    for start in following:
        letter = start
        while letter not in in_tree:  # a loop is erased when its letter draws again
            last_exit[letter] = rng.choice(following[letter])
            letter = last_exit[letter]
        letter = start
        while letter not in in_tree:
            in_tree.add(letter)
            letter = last_exit[letter]
    for letter, exits in following.items():
        last = [exits.pop(exits.index(last_exit[letter]))] if letter in last_exit else []
        rng.shuffle(exits)
        exits[:0] = last
    walk = letters[:1]
    for _ in letters[1:]:
        walk.append(following[walk[-1]].pop())
    return walk
