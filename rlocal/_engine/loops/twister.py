"""R's uniform stream, and the sampling that is built directly on it.

The generator is MT19937 (Matsumoto and Nishimura 1998). A state is one uint32 array: the 624
words, their 624 outputs, and the position of the next output.
"""

import numpy as np

from rlocal._engine.loops.compiler import inline_step, serial_loop, step
from rlocal._support.arrays import Array, Floats, Ints

WORDS = 624
POSITION = 2 * WORDS
_SHIFT = 397
_SMALLEST_UNIFORM = 0.5 / (2**32 - 1)


@step
def _twisted(word: int, following: int, shifted: int) -> int:
    joined = (word & 0x80000000) | (following & 0x7FFFFFFF)
    return shifted ^ (joined >> 1) ^ ((joined & 1) * 0x9908B0DF)


@step
def _refill(state: Array) -> None:
    for i in range(WORDS - _SHIFT):
        state[i] = _twisted(state[i], state[i + 1], state[i + _SHIFT])
    for i in range(WORDS - _SHIFT, WORDS - 1):
        state[i] = _twisted(state[i], state[i + 1], state[i + _SHIFT - WORDS])
    state[WORDS - 1] = _twisted(state[WORDS - 1], state[0], state[_SHIFT - 1])
    for i in range(WORDS):
        word = state[i] ^ (state[i] >> 11)
        word ^= (word << 7) & 0x9D2C5680
        word ^= (word << 15) & 0xEFC60000
        state[WORDS + i] = word ^ (word >> 18)
    state[POSITION] = 0


@inline_step
def next_word(state: Array) -> int:
    """The 32 bits of the next uniform, without drawing it."""
    if state[POSITION] == WORDS:
        _refill(state)
    return np.int64(state[WORDS + state[POSITION]])  # type: ignore[return-value]


@inline_step
def _word(state: Array) -> int:
    word = next_word(state)
    state[POSITION] += 1
    return word


@inline_step
def uniform(state: Array) -> float:
    """The next uniform, strictly between 0 and 1."""
    return max(_word(state) * 2.0**-32, _SMALLEST_UNIFORM)


@inline_step
def _mask(n: int) -> int:
    """The smallest 2**b - 1 that is at least n - 1."""
    mask = n - 1
    for doubling in range(6):
        mask |= mask >> (1 << doubling)
    return mask


@inline_step
def _candidate(state: Array, n: int, mask: int, rounding: bool) -> int:
    """A proposal for an index below n, to be drawn again if it is too large."""
    if rounding:
        fraction = uniform(state)
        if n >= 2**31:
            fraction = (np.floor(2**25 * fraction) + uniform(state)) / 2**25
        return int(n * fraction)
    bits = _word(state) >> 16
    needed = (mask + 1) >> 16
    while needed:
        bits = (bits << 16) | (_word(state) >> 16)
        needed >>= 16
    return bits & mask


@inline_step
def index_below(state: Array, n: int, rounding: bool) -> int:
    """One draw from range(n)."""
    mask, index = _mask(n), n
    while index >= n:
        index = _candidate(state, n, mask, rounding)
    return index


@serial_loop
def fill_uniforms(state: Array, out: Floats) -> None:
    """Successive uniforms."""
    for i in range(out.size):
        out[i] = uniform(state)


@serial_loop
def fill_indices(n: int, rounding: bool, state: Array, out: Array) -> None:
    """Draws from range(n) with replacement."""
    mask, filled = _mask(n), 0
    words = 1 if mask < 2**15 else 2
    is_plain = not rounding and mask < 2**31
    while filled < out.size:
        index = _candidate(state, n, mask, rounding)
        out[filled] = index
        filled += index < n  # a branch here would be mispredicted up to half the time
        # The same, without the bookkeeping, for as long as the outputs at hand last.
        position = np.int64(state[POSITION])
        ready = min(int(WORDS - position) // words, out.size - filled) if is_plain else 0
        outputs, slot = state[WORDS + position :], np.uint64(filled)
        if words == 1:
            for k in range(ready):
                index = (outputs[k] >> 16) & mask
                out[slot] = index
                slot += np.uint64(index < n)
        else:
            for k in range(ready):
                index = ((outputs[2 * k] & 0xFFFF0000) | (outputs[2 * k + 1] >> 16)) & mask
                out[slot] = index
                slot += np.uint64(index < n)
        filled, state[POSITION] = np.int64(slot), position + ready * words  # type: ignore[assignment]


@serial_loop
def fill_without_replacement(rounding: bool, state: Array, pool: Ints, out: Ints) -> None:
    """Draws that each take an item out of `pool`."""
    for i in range(out.size):
        last = pool.size - 1 - i
        position = index_below(state, last + 1, rounding)
        out[i] = pool[position]
        pool[position] = pool[last]
