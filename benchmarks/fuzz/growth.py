"""Find inputs whose cost grows faster than their length. A fuzzer's inputs are too short for it."""

import contextlib
import json
import random
import signal
import time

from benchmarks.fuzz import samples

_BYTES = 16_000
_WORTH_A_LOOK = 0.03
# Four times the length takes 4 times as long if the cost is linear, and 16 if quadratic.
_TOO_STEEP = 9
_TOO_LONG = 2


class Overdue(BaseException):
    """No handler of errors may swallow it."""


@contextlib.contextmanager
def within(seconds):
    """Of processor time, so a busy machine makes no difference."""

    def give_up(*_):
        raise Overdue

    before = signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def pumped(name, template, slot, unit, size):
    """The template with `size` bytes of `unit` in one of its slots."""
    pieces = template.split(samples.SLOT)
    is_quoted = name in samples.IN_JSON and pieces[slot]
    run = (json.dumps(unit)[1:-1] if is_quoted else unit).encode()
    pieces[slot] += run * (size // len(run))
    return b"".join(pieces)


def _seconds(oracle, data):
    started = time.process_time()
    with contextlib.suppress(Overdue), within(_TOO_LONG):
        oracle(data)
    return time.process_time() - started


def steep_inputs(oracle, name, pairs):
    """Each word in each slot, then so many seeded pairs of words. Yields a finding or None."""
    words, chance = samples.words(name), random.Random(0)
    places = [(t, slot) for t in samples.templates(name) for slot in range(t.count(samples.SLOT))]
    trials = [(*place, word) for place in places for word in words]
    for _ in range(pairs if places else 0):
        trials.append((*chance.choice(places), "".join(chance.sample(words, 2))))
    for template, slot, unit in trials:
        cause = ""
        try:
            short = _seconds(oracle, pumped(name, template, slot, unit, _BYTES))
            if short > _WORTH_A_LOOK:
                long = _seconds(oracle, pumped(name, template, slot, unit, 4 * _BYTES))
                if long > min(_TOO_STEEP * short, _TOO_LONG):
                    cause = f"{short:.2f} s, then {long:.2f} s"
        except Exception as error:
            cause = f"{error!r:.100}"
        yield f"{unit!r} in slot {slot} of {template[:24]!r}: {cause}" if cause else None
