from gitmem.recent import Recent


def test_it_keeps_many_small_values_and_few_large_ones():
    recent = Recent()
    for number in range(1000):
        recent.put(number, "small", size=5)
    assert recent.get(0) == "small"
    for number in range(1000, 1030):
        recent.put(number, "large", size=1_000_000)
    assert recent.get(0) is None
    assert recent.get(1029) == "large"
