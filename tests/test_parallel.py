import threading
import time

import pytest

from runners.parallel import side_by_side, slices, streamed, using_cores


class Gauge:
    """Counts the pieces that are at work at one time."""

    def __init__(self):
        self.now, self.most, self.lock = 0, 0, threading.Lock()

    def __call__(self, item):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(0.002)
        with self.lock:
            self.now -= 1
        return item * item


@pytest.mark.parametrize("cores", [1, 2, 5])
def test_jobs_inside_jobs_keep_their_order_and_to_the_cores(cores):
    gauge = Gauge()
    with using_cores(lambda: cores):
        found = side_by_side(lambda n: side_by_side(gauge, range(n)), [30, 1, 0, 7])
        assert list(streamed(gauge, iter(range(50)))) == [n * n for n in range(50)]
    assert found == [[n * n for n in range(size)] for size in (30, 1, 0, 7)]
    assert gauge.most <= cores


def test_every_core_is_used_also_by_the_last_outer_piece():
    meeting = threading.Barrier(3, timeout=60)

    def outer(size):
        return side_by_side(lambda _: meeting.wait(), range(size))

    with using_cores(lambda: 3):
        assert sorted(side_by_side(outer, [0, 0, 3])[2]) == [0, 1, 2]


def test_a_core_that_comes_free_joins_a_piece_in_progress():
    cores, second = [1], threading.Event()

    def piece(number):
        if number:
            return second.set()
        assert not second.wait(0.1)
        cores[0] = 2
        return second.wait(60)

    with using_cores(lambda: cores[0]):
        assert side_by_side(piece, range(2)) == [True, None]


def test_the_first_items_error_is_raised_although_a_later_one_fails_sooner():
    later_failed = threading.Event()

    def piece(number):
        later_failed.set() if number else later_failed.wait(60)
        raise ValueError(number)

    with using_cores(lambda: 2), pytest.raises(ValueError, match="0"):
        side_by_side(piece, range(9))


def test_unsafe_work_stays_in_the_callers_thread():
    def piece(_):
        time.sleep(0.01)
        return threading.current_thread()

    with using_cores(lambda: 4):
        assert set(side_by_side(piece, range(8), safe=False)) == {threading.current_thread()}


@pytest.mark.parametrize("count", [0, 1, 6, 7])
def test_slices_cover_every_row_once(count):
    pieces = slices(count, 3)
    assert pieces and [n for piece in pieces for n in range(count)[piece]] == list(range(count))
