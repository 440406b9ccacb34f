from collections import Counter

from tests.graphs.readers.layouts import outcome, random_case


def test_no_random_layout_is_read_as_another_graph(tmp_path):
    cases = [random_case(seed) for seed in range(400)]
    outcomes = [outcome(tmp_path, case) for case in cases]
    assert [seed for seed, result in enumerate(outcomes) if result == "misread"] == []
    # Always asking would pass that test too.
    named = Counter(o for o, case in zip(outcomes, cases, strict=True) if case.header == "familiar")
    assert named["asked"] == 0 and outcomes.count("asked") < len(cases) / 3
