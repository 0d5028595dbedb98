"""For fuzzing: strategies that damage good input, and cut it into pieces as a network may."""

from itertools import pairwise

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

QUICK_EXAMPLES = 100


def fuzzed(*strategies):
    """`given`, with few examples unless `--fuzz` asks for more."""
    few = {} if settings.get_current_profile_name() == "fuzz" else {"max_examples": QUICK_EXAMPLES}
    return lambda test: settings(suppress_health_check=[HealthCheck.too_slow], **few)(
        given(*strategies)(test)
    )


@st.composite
def damaged(draw, originals, scraps):
    """Text or bytes in which one to three short stretches are dropped, or replaced by one of `scraps`."""
    data = draw(originals)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        data = data[:start] + draw(scraps | st.just(data[:0])) + data[start + draw(st.integers(0, 2)) :]
    return data


@st.composite
def in_pieces(draw, wholes):
    data = draw(wholes)
    cuts = {draw(st.integers(0, len(data))) for _ in range(draw(st.integers(0, 4)))}
    if draw(st.integers(0, 9)) == 9:
        cuts = range(len(data))
    return [data[start:end] for start, end in pairwise(sorted({0, *cuts, len(data)}))]
