"""How well two raters, or many, agree on ordered classes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy.special import betainc

type Counts = NDArray[np.int64]
_Z_95 = 1.959963984540054


class Kappa(NamedTuple):
    value: float
    low: float
    high: float


def confusion_matrix(truth: ArrayLike, rated: ArrayLike, classes: int) -> Counts:
    """Rows are the true classes and columns the rated ones, both given as positions."""
    cells = np.asarray(truth, np.int64) * classes + np.asarray(rated, np.int64)
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def macro_f1(confusion: Counts) -> float:
    """The mean F1 of the classes that either side used."""
    uses = confusion.sum(0) + confusion.sum(1)
    f1 = 2 * confusion.diagonal()[uses > 0] / uses[uses > 0]
    return float(f1.mean())


def weighted_kappa(confusion: Counts) -> Kappa | None:
    """Cohen's kappa with quadratic weights and its 95% interval, unless only one class was used."""
    if np.count_nonzero(confusion.sum(0) + confusion.sum(1)) < 2:
        return None
    count, positions = confusion.sum(), np.arange(len(confusion))
    weights = 1 - (np.subtract.outer(positions, positions) / positions[-1]) ** 2
    shares = confusion / count
    rows, columns = shares.sum(1), shares.sum(0)
    chance = rows @ weights @ columns
    kappa = ((weights * shares).sum() - chance) / (1 - chance)

    # The large-sample variance of Fleiss, Cohen and Everitt (1969).
    influence = weights - np.add.outer(weights @ columns, rows @ weights) * (1 - kappa)
    spread = (shares * influence**2).sum() - (kappa - chance * (1 - kappa)) ** 2
    half = _Z_95 * np.sqrt(max(spread, 0) / count) / (1 - chance)
    # That variance is 0 at perfect agreement, where up to 3 in n could still differ.
    perfect = confusion.trace() == count
    low = 1 - 3 / count / (1 - rows @ columns) if perfect else kappa - half
    return Kappa(float(kappa), float(max(low, -1)), float(min(kappa + half, 1)))


def fleiss_kappa(votes: Counts) -> tuple[float, float | None]:
    """The chance that two votes on an item agree, and Fleiss's kappa.

    `votes` is items by classes. Each item has two or more votes, not always as many.
    """
    raters = votes.sum(1)
    agreement = float(np.mean((votes * (votes - 1)).sum(1) / (raters * (raters - 1))))
    chance = float(((votes / raters[:, None]).mean(0) ** 2).sum())
    return agreement, (agreement - chance) / (1 - chance) if chance < 1 else None


def partial_rank_correlation(
    xs: ArrayLike, ys: ArrayLike, strata: ArrayLike
) -> tuple[float, float] | tuple[None, None]:
    """Spearman's correlation within strata and its p-value, if both sides vary there."""
    _, stratum, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    freedom = len(stratum) - len(sizes) - 1
    if freedom < 1:
        return None, None
    x, y = (
        ranks - (np.bincount(stratum, ranks) / sizes)[stratum] for ranks in map(_ranks, (xs, ys))
    )
    if not x.any() or not y.any():
        return None, None
    correlation = float(np.clip(x @ y / np.sqrt((x @ x) * (y @ y)), -1, 1))
    return correlation, float(betainc(freedom / 2, 0.5, 1 - correlation**2))


def _ranks(values: ArrayLike) -> NDArray[np.float64]:
    """Ties share their mean rank."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(np.cumsum(counts) - (counts - 1) / 2, np.float64)[places]
