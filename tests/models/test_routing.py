import numpy as np

from mediastance.models.routing import ALWAYS_DEFER, RoutingRule, choose_rule, evaluate_rule


def simulate_logits(size, seed):
    """Two equivalent hypotheses and a third, with a student that errs alike under the first two."""
    rng = np.random.default_rng(seed)
    full = (rng.normal(0, 2, (size, 2, 3)) + np.array([0, 2, 0]))[:, [0, 0, 1]] + rng.normal(0, 0.1, (size, 3, 3))
    return full + rng.normal(0, 0.7, (size, 2, 3))[:, [0, 0, 1]], full


def test_a_rule_set_on_some_sentences_holds_on_others():
    rule = choose_rule((0, 0, 2), *simulate_logits(1500, 0))
    evaluation = evaluate_rule(rule, *simulate_logits(20_000, 1))
    assert evaluation.disagreement_rate < 0.02 and evaluation.ratio_shift < 0.005 and evaluation.deferral_rate < 0.5
    assert (
        evaluation.deferral_rate
        < 0.8
        * evaluate_rule(rule._replace(equivalent_threshold=ALWAYS_DEFER), *simulate_logits(20_000, 1)).deferral_rate
    )


def test_a_few_sentences_prove_nothing():
    student, full = simulate_logits(40, 0)
    assert evaluate_rule(choose_rule((0, 0, 2), full, full), student, full) == (1, 0, 0)


def test_an_answer_does_not_depend_on_what_else_is_requested():
    student, full = simulate_logits(500, 0)
    rule, everything = RoutingRule((0, 0, 2), 1.5, 0.3), np.ones((500, 3), dtype=bool)
    some = np.random.default_rng(0).random((500, 3)) < 0.4
    answers = [rule.route_pairs(student, requested, full.__getitem__)[some] for requested in (some, everything)]
    np.testing.assert_array_equal(*answers)
