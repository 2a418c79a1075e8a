"""The intervals over topics, worked out the slow way with SciPy."""

import numpy as np
from scipy import optimize, stats


def student(units):
    return stats.t(min(units - 2, (units + 3) / 4))


def quantile(units):
    return student(units).ppf(0.975)


def t_interval(values):
    margin = quantile(len(values)) * stats.sem(values)
    return {"low": np.mean(values) - margin, "high": np.mean(values) + margin}


def t_test(values):
    return 2 * student(len(values)).sf(abs(stats.ttest_1samp(values, 0).statistic))


def jackknife(statistic, topics):
    """`statistic` takes a mask of the rows to keep."""
    topics = np.asarray(topics)
    value, names = statistic(np.full(len(topics), True)), np.unique(topics)
    pseudo = [len(names) * value - (len(names) - 1) * statistic(topics != name) for name in names]
    margin = quantile(len(names)) * stats.sem(pseudo)
    return value, value - margin, value + margin


def correlation(x, y, topics, *factors):
    """Of the residuals from additive effects of the factors."""

    def z(kept):
        dummies = [np.asarray(labels) == name for labels in factors for name in np.unique(labels)]
        design, both = np.column_stack([np.ones(len(kept)), *dummies])[kept], np.column_stack([x, y])[kept]
        return np.arctanh(stats.pearsonr(*(both - design @ np.linalg.lstsq(design, both)[0]).T).statistic)

    return dict(zip(("r", "low", "high"), np.tanh(jackknife(z, topics)), strict=True))


def _ratio(by_topic):
    totals, sizes = np.array([(sum(own), len(own)) for own in by_topic if own], dtype=float).reshape(-1, 2).T
    if len(sizes) < 3:
        return None
    value = totals.sum() / sizes.sum()
    return value, stats.sem(totals - value * sizes) / sizes.mean(), len(sizes), sizes.sum()


def mean_interval(by_topic, least=0, most=np.inf):
    """Of the mean of all observations, which come in one list for each topic."""
    if not (found := _ratio(by_topic)) or found[1] < 1e-8:
        return {"low": None, "high": None}
    value, error, topics, _ = found
    return {"low": max(least, value - quantile(topics) * error), "high": min(most, value + quantile(topics) * error)}


def share_interval(by_topic):
    """The shares that a score test does not reject."""
    if not (found := _ratio(by_topic)):
        return {"low": None, "high": None}
    share, error, topics, trials = found
    size = trials if share in (0, 1) else min(trials, share * (1 - share) / max(error**2, 1e-30))

    def excess(p):
        return abs(share - p) - quantile(topics) * np.sqrt(p * (1 - p) / size)

    low = optimize.brentq(excess, 0, share - 1e-12) if share else 0
    return {"low": low, "high": optimize.brentq(excess, share + 1e-12, 1) if share < 1 else 1}
