import time

import pytest

from ff_ros.topics.ordering import StampOrder


def kept(order, stamps):
    return [stamp for stamp in stamps if not order.is_late(stamp)]


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        (StampOrder(), [5, 5, 6, 7]),
        (StampOrder(repeats=False), [5, 6, 7]),
        (StampOrder(slack=1.0), [5, 5, 6, 5.2, 7]),
    ],
)
def test_late_stamps_are_dropped(order, expected):
    assert kept(order, [5, 5, 6, 5.2, 4.5, 7]) == expected


def test_streams_are_ordered_apart():
    order = StampOrder()
    assert [order.is_late(*each) for each in [(5, "a"), (1, "b"), (4, "a")]] == [False, False, True]


def test_when_only_old_stamps_come_the_clock_was_set_back(monkeypatch):
    order, clock = StampOrder(), iter([0.0, 0.2, 0.4, 0.5])
    monkeypatch.setattr(time, "monotonic", lambda: next(clock, 9.0))
    assert kept(order, [100, 1, 2, 3, 2, 4]) == [100, 3, 4]
