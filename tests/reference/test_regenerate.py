from tests.reference.regenerate import differences


def test_drift_is_reported_but_the_last_digit_is_not():
    stored = {"cases": [{"r_call": "f(x)", "expected": [1.0, 2, "a"]}]}

    def count(*expected):
        fresh = {"cases": [{"r_call": "f(x)", "expected": list(expected)}]}
        return len(list(differences(stored, fresh, "file")))

    assert count(1 + 2e-16, 2, "a") == 0
    assert count(1 + 1e-10, 3, "b") == 3
    assert count(1.0, 2) == 1
