"""Reading the log from old to new, and on as it grows."""

import time
from collections.abc import Iterator
from dataclasses import replace

from harness.activity.entries import UNDER_WAY, CallEntry, ConnectionEntry, Entry
from harness.activity.refusals import WINDOW_SECONDS
from harness.activity.store import Query, Store

BATCH = 1000
POLL_SECONDS = 0.2


def read_all(store: Store, query: Query) -> Iterator[Entry]:
    """In batches, so that a slow reader does not keep SQLite from emptying its write-ahead file."""
    while batch := store.oldest(query, BATCH):
        yield from batch
        query = replace(query, after=batch[-1].id)


def follow(store: Store, query: Query) -> Iterator[Entry | None]:
    """A call comes once it has ended. A connection comes at once, and again if its count has risen when its
    minute is over. None is a pause.
    """
    after, awaited, counts = query.after or 0, set[int](), dict[int, ConnectionEntry]()
    while True:
        last = store.last_id()
        after = after if last >= after else 0  # a new log has begun
        # Unfiltered, since a call may come to match only when it ends.
        awaited |= store.under_way(after, last)
        for id in sorted(awaited):
            if not any(map(_is_under_way, store.newest(Query(id=id), 1))):
                awaited.remove(id)
                if id <= after:
                    yield from store.newest(replace(query, id=id), 1)
        for entry in read_all(store, replace(query, after=after, before=last + 1)):
            if entry.id not in awaited:
                if isinstance(entry, ConnectionEntry) and _may_rise(entry):
                    counts[entry.id] = entry
                yield entry
        for told in [each for each in counts.values() if not _may_rise(each)]:
            del counts[told.id]
            yield from (each for each in store.newest(Query(id=told.id), 1) if each.details != told.details)
        after = last
        yield None
        time.sleep(POLL_SECONDS)


def _is_under_way(entry: Entry) -> bool:
    return isinstance(entry, CallEntry) and entry.outcome in UNDER_WAY


def _may_rise(entry: ConnectionEntry) -> bool:
    return time.time() - entry.time < WINDOW_SECONDS + 1
