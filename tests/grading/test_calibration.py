import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn import metrics
from statsmodels.regression.linear_model import OLS
from statsmodels.stats import inter_rater

import suffice
from suffice.core.agreement import (
    confusion_matrix,
    fleiss_kappa,
    macro_f1,
    partial_rank_correlation,
    weighted_kappa,
)
from suffice.errors import InputError
from tests.grading.builders import RUBRIC, case, trace
from tests.grading.judge_server import completion, levels, winner

CLASSES = st.integers(0, 4)


@given(st.lists(st.tuples(CLASSES, CLASSES), min_size=2, max_size=60))
def test_agreement_matches_scikit_learn(pairs):
    truth, rated = np.array(pairs).T
    assume(len({*truth, *rated}) > 1)
    classes = list(range(5))
    confusion = confusion_matrix(truth, rated, 5)
    assert (confusion == metrics.confusion_matrix(truth, rated, labels=classes)).all()
    assert macro_f1(confusion) == pytest.approx(metrics.f1_score(truth, rated, average="macro"))
    kappa = metrics.cohen_kappa_score(truth, rated, labels=classes, weights="quadratic")
    assert weighted_kappa(confusion)[0] == pytest.approx(kappa)


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_the_interval_and_fleiss_kappa_match_statsmodels(classes):
    rng = np.random.default_rng(classes)
    confusion = rng.integers(1, 9, (classes, classes)) + 20 * np.eye(classes, dtype=int)
    theirs = inter_rater.cohens_kappa(confusion, wt="quadratic")
    expected = theirs.kappa, theirs.kappa_low, theirs.kappa_upp
    assert weighted_kappa(confusion) == pytest.approx(expected)
    votes = rng.multinomial(4, np.ones(classes) / classes, 50)
    assert fleiss_kappa(votes)[1] == pytest.approx(inter_rater.fleiss_kappa(votes))


def test_length_bias_matches_a_regression_on_ranks():
    rng = np.random.default_rng(0)
    labels, lengths = rng.integers(0, 3, 60), rng.integers(0, 20, 60)
    scores = labels + rng.integers(0, 3, 60) + lengths // 15
    fit = OLS(rankdata(scores), np.column_stack([rankdata(lengths), np.eye(3)[labels]])).fit()
    expected = fit.tvalues[0] / np.sqrt(fit.tvalues[0] ** 2 + fit.df_resid), fit.pvalues[0]
    assert partial_rank_correlation(lengths, scores, labels) == pytest.approx(expected)
    assert partial_rank_correlation(lengths, labels, labels) == (None, None)


def test_perfect_agreement_keeps_some_doubt():
    assert weighted_kappa(np.diag([20, 20])) == pytest.approx((1, 0.85, 1))
    assert weighted_kappa(np.diag([0, 40])) is None


def label(trial, verdict=None, **more):
    return {"system": "s", "task": "c1", "trial": trial, "label": verdict, **more}


def outputs(words):
    return [trace(output=f"{word} {trial}", trial=trial) for trial, word in enumerate(words)]


def calibrated(words, verdicts, rubric=RUBRIC):
    labels = [v if isinstance(v, dict) else label(trial, v) for trial, v in enumerate(verdicts)]
    return suffice.calibrate([case()], outputs(words), labels, rules={"judge": rubric})


HALVES = ["good"] * 20 + ["bad"] * 20
TRUE_HALVES = ["pass"] * 20 + ["fail"] * 20


@pytest.mark.parametrize(
    ("words", "verdicts", "statement"),
    [
        (HALVES, TRUE_HALVES, "calibrated (kappa 1.00 on 40 traces)"),
        (["good"] * 40, ["pass"] * 40, "uninformative (every label is pass)"),
        (["good"] * 40, TRUE_HALVES, "poor (kappa 0.00 on 40 traces)"),
        (HALVES[15:25], TRUE_HALVES[15:25], "uninformative (10 traces labelled, of 30 needed)"),
        (
            ["good"] * 38 + ["bad"] * 2,
            ["pass"] * 38 + ["fail"] * 2,
            "uninformative (all but 2 labels are pass; 5 must differ)",
        ),
    ],
)
def test_status(judge, words, verdicts, statement):
    result = calibrated(words, verdicts)
    assert (result.statement, result.status) == (statement, statement.split()[0])


def test_a_judge_that_mostly_fails_is_uninformative(judge):
    judge.answer = lambda data: completion("no")
    result = calibrated(HALVES, TRUE_HALVES)
    assert result.statement == "uninformative (no verdict on 100% of the labelled traces)"
    assert result.verdicts.accuracy is None and result.usage.errors == {"malformed": 40}


def test_the_measures(judge):
    verdicts = ["pass"] * 17 + ["fail"] * 22 + ["pass"]
    result = calibrated(HALVES, verdicts)
    assert result.verdicts.confusion == [[19, 3], [1, 17]]
    assert (result.verdicts.accuracy, result.verdicts.kappa) == pytest.approx((0.9, 0.8))
    assert [item.trial for item in result.disagreements] == ["17", "18", "19", "39"]


def test_a_calibration_from_a_file_of_labels_matches_scikit_learn(judge, tmp_path):
    rng = np.random.default_rng(0)
    quality = rng.integers(0, 3, 90)
    judged, *raters = np.where(rng.random((4, 90)) < 0.7, quality, rng.integers(0, 3, (4, 90)))
    judge.answer = lambda data: levels(quality=int(data["output"][0]))
    rows = [f"s,c1,{n},{who},{raters[who][n]}" for n in range(90) for who in range(3)]
    labels = tmp_path / "labels.csv"
    labels.write_text("\n".join(["Model,Task ID,Trial,Rater,Level quality", *rows]))
    result = suffice.calibrate([case()], outputs(judged), labels, rules={"judge": RUBRIC})

    people = np.median(raters, axis=0)
    for ours, pair in [
        (result.dimensions["quality"], (people, judged)),
        (result.verdicts, (people == 2, judged == 2)),
    ]:
        assert ours.confusion == metrics.confusion_matrix(*pair).tolist()
        assert ours.accuracy == pytest.approx(metrics.accuracy_score(*pair))
        assert ours.macro_f1 == pytest.approx(metrics.f1_score(*pair, average="macro"))
        assert ours.kappa == pytest.approx(metrics.cohen_kappa_score(*pair, weights="quadratic"))
    votes, _ = inter_rater.aggregate_raters(np.transpose(raters) == 2)
    assert result.labellers.kappa == pytest.approx(inter_rater.fleiss_kappa(votes))


def test_levels_violations_and_labellers(judge):
    rubric = {**RUBRIC, "violations": {"rude": "Insults the user."}}
    rude = [{"name": "rude", "step": None, "evidence": "x"}]
    judge.answer = lambda data: levels(rude if "bad" in data["output"] else [], quality=2)
    labels = [
        label(0, levels={"quality": 2}, labeller="a"),
        label(0, "pass", labeller="b"),
        label(1, "pass", labeller="a"),
        label(1, levels={"quality": 1}, labeller="b"),
        label(2, violations=["rude"]),
        label(3, violations=["rude"]),
        label(4, "pass"),
    ]
    result = calibrated(["good", "good", "bad", "sly", "bad"], labels, rubric)
    (recall,) = result.violations
    assert (recall.labelled, recall.found, recall.recall, recall.false_alarms) == (2, 1, 0.5, 1)
    assert result.dimensions["quality"].confusion == [[0, 0, 0], [0, 0, 1], [0, 0, 1]]
    assert (result.labellers.traces, result.labellers.agreement, result.disputed) == (2, 0.5, 1)


def test_a_judge_that_likes_long_answers_shows_it(judge):
    judge.answer = lambda data: levels(quality=2 if len(data["output"]) > 25 else 0)
    result = calibrated(["x" * length for length in range(5, 45)], ["pass", "fail"] * 20)
    assert result.length_bias.correlation > 0.5 and result.length_bias.p_value < 0.001


@pytest.mark.parametrize(("fair", "bias"), [(True, (1, 0.5)), (False, (0, 1))])
def test_position_bias(judge, fair, bias):
    def answer(data):
        second_is_better = "good" in data["second"] or "bad" in data["first"]
        return winner("second" if fair and second_is_better else "first")

    judge.answer = answer
    labels = [label(trial, "win" if trial < 20 else "loss") for trial in range(40)]
    rules = {"judge": {**RUBRIC, "mode": "pairwise", "baseline": "old"}}
    result = suffice.calibrate(
        [case()], [*outputs(HALVES), trace(system="old")], labels, rules=rules
    )
    assert (result.position_bias.consistent, result.position_bias.first_preferred) == bias
    assert result.status == ("calibrated" if fair else "poor")


def test_a_score_carries_the_calibration_of_its_own_judge_only(judge):
    result = calibrated(HALVES, TRUE_HALVES)
    graded = suffice.grade([case()], [trace()], rules={"judge": RUBRIC}, calibration=result)
    assert graded.grades[0].judgement.calibration == result.statement
    assert list(graded.attempts.rows["judge_calibration"]) == [result.statement]
    other = {"judge": {**RUBRIC, "instructions": "Be kind."}}
    with pytest.raises(InputError, match="another judge"):
        suffice.grade([case()], [trace()], rules=other, calibration=result)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (label("", "pass"), "fits several traces"),
        (label(9, "pass"), "No label fits a trace"),
        (label(0, "win"), "takes fail or pass"),
        (label(0, levels={"quality": 7}), "outside the rubric's 0 to 2"),
        (label(0, levels={"tone": 1}), "not a dimension"),
        (label(0, violations=["rude"]), "names rude"),
        (label(0), "give a label"),
    ],
)
def test_a_bad_label_is_named_before_anything_is_paid(judge, bad, message):
    with pytest.raises(InputError, match=message):
        calibrated(["good", "bad"], [bad])
    assert judge.requests == []
