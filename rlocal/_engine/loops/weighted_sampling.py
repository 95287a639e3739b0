"""Sampling with unequal probabilities, in the order in which R does it."""

from rlocal._engine.loops.compiler import serial_loop, step
from rlocal._engine.loops.twister import index_below, uniform
from rlocal._support.arrays import Array, Floats, Ints


@step
def _sink(mass: Floats, items: Ints, parent: int, size: int) -> None:
    while 2 * parent + 1 < size:
        child = 2 * parent + 1
        if child + 1 < size and mass[child + 1] < mass[child]:
            child += 1
        if mass[parent] <= mass[child]:
            break
        mass[parent], mass[child] = mass[child], mass[parent]
        items[parent], items[child] = items[child], items[parent]
        parent = child


@serial_loop
def sort_decreasing(mass: Floats, items: Ints) -> None:
    """Heapsort. It is unstable, and R's draws depend on where it leaves equal probabilities."""
    for parent in range(mass.size // 2 - 1, -1, -1):
        _sink(mass, items, parent, mass.size)
    for last in range(mass.size - 1, 0, -1):
        mass[0], mass[last] = mass[last], mass[0]
        items[0], items[last] = items[last], items[0]
        _sink(mass, items, 0, last)


@serial_loop
def fill_without_replacement(uniforms: Floats, mass: Floats, items: Ints, out: Ints) -> None:
    """Draws that each remove their item from the decreasing `mass`."""
    remaining = 1.0
    for i in range(out.size):
        target, last = remaining * uniforms[i], mass.size - 1 - i
        position, cumulative = 0, mass[0]
        while position < last and cumulative < target:
            position += 1
            cumulative += mass[position]
        out[i] = items[position]
        remaining -= mass[position]
        later_mass, later_items = mass[position:], items[position:]
        for j in range(last - position):
            later_mass[j] = later_mass[j + 1]
            later_items[j] = later_items[j + 1]


@serial_loop
def fill_by_alias(
    rounding: bool,
    state: Array,
    fraction: Floats,
    queue: Ints,
    alias: Ints,
    chances: Floats,
    out: Ints,
) -> None:
    """Walker's (1977) alias method.

    `fraction` is n times each probability. `queue` gets the items below 1 in rising order, then the
    others in falling order, so a donor that drops below 1 is already in line.
    """
    n, donor, last = fraction.size, 0, fraction.size - 1
    for item in range(n):  # writing to both ends spares a branch that cannot be predicted
        queue[donor] = queue[last] = item
        is_light = fraction[item] < 1
        donor, last = donor + is_light, last - 1 + is_light
    for position in range(n):
        if position >= donor or donor == n:
            break
        light, heavy = queue[position], queue[donor]
        alias[light] = heavy
        fraction[heavy] += fraction[light] - 1
        donor += fraction[heavy] < 1
    for i in range(out.size):
        if rounding:
            chances[i] = n * uniform(state)
            out[i] = int(chances[i])
        else:
            out[i] = index_below(state, n, False)
            chances[i] = uniform(state)
    for i in range(out.size):  # apart, so that the waits for memory overlap
        item = out[i]
        other = alias[item]
        out[i] = other + (item - other) * (chances[i] < fraction[item] + item * rounding)
