import numpy as np


def tokens(data):
    return [[data.vocabulary[index] for index in case[:, 0]] for case in data]


def strings(data):
    return ["".join(case) for case in tokens(data)]


def numbers(data):
    return [case.tolist() for case in data]


def stamps(count, step=1, start="2024-01-30T23:59:00"):
    times = np.datetime64(start) + np.arange(count) * np.timedelta64(step, "s")
    return [str(time).replace("T", " ") for time in times]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).round(4)


def rows(*columns, separator=","):
    return [separator.join(map(str, row)) for row in zip(*columns, strict=True)]
