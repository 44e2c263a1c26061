"""A block's memory is used again, but never while something still reads it."""

import pytest

from rowmill.scanner.blocks import MOST_KEPT, BlockPool


def test_a_free_buffer_is_handed_out_again():
    pool = BlockPool()
    pool.take(1000)[:3] = b"old"
    assert pool.take(2000)[:3] == b"old"
    assert len(pool.take(1 << 20)) >= 1 << 20


@pytest.mark.parametrize("hold", [lambda buffer: buffer, memoryview])
def test_a_buffer_in_use_is_not(hold):
    pool, held = BlockPool(), []
    for number in range(3 * MOST_KEPT):
        held.append(hold(pool.take(1000)))
        held[-1][0] = number
    assert [each[0] for each in held] == list(range(3 * MOST_KEPT))
    assert len(pool.buffers) <= 1 + MOST_KEPT
