import asyncio
import threading

from suffice.api.lookup import Lookup


def test_askers_share_a_query_but_never_one_that_began_before_they_asked():
    stored, queries = {"a": "old", "b": "other"}, []
    began, may_end = threading.Event(), threading.Event()

    def read(keys):
        queries.append(sorted(keys))
        found = dict(stored)
        began.set()
        may_end.wait()
        return found

    async def ask():
        lookup = Lookup(read)
        first = asyncio.create_task(lookup.get("a"))
        await asyncio.to_thread(began.wait)
        stored["a"] = "new"
        later = [asyncio.create_task(lookup.get(key)) for key in "aabz"]
        await asyncio.sleep(0)
        may_end.set()
        return await asyncio.gather(first, *later)

    assert asyncio.run(ask()) == ["old", "new", "new", "other", None]
    assert queries == [["a"], ["a", "b", "z"]]
