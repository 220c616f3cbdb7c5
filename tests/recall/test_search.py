"""The caches and the index are only ways to the same answer."""

import random
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy.dialects import sqlite

from memkit import Policy
from memkit.storage.cache import Cache
from memkit.storage.ledger import changes, concepts
from memkit.testing import FakeEmbedder

WORDS = [f"{a}{b}{c}" for a in "bdfgk" for b in ("a", "ee", "oo") for c in "lmnpt"]
SCANNING = Policy(index_threshold=10**6)


def remarks(count, seed=0):
    chance = random.Random(seed)
    return [
        {"text": " ".join(chance.sample(WORDS, 6)), "session": f"{seed}-{n // 10}"}
        for n in range(count)
    ]


def best(memory, queries, k=3):
    return [[hit.entry.id for hit in memory.recall(query["text"], k)] for query in queries]


def test_a_process_that_followed_every_change_ranks_as_a_new_one_does(open_memory):
    memory, queries = open_memory(policy=SCANNING), remarks(10, "queries")
    for round in range(6):
        turns = memory.record_many(remarks(30, round))
        memory.recall(queries[0]["text"])
        memory.forget(turns[round].id)
        memory.forget_session(f"{round}-1")
    assert best(memory, queries, 15) == best(open_memory(policy=SCANNING), queries, 15)


@pytest.mark.parametrize("policy", [Policy(), Policy(cache_megabytes=0), Policy.classic()])
def test_what_chroma_has_and_what_it_has_not_yet_are_both_found(open_memory, policy):
    memory, said = open_memory(policy=policy), remarks(320)
    turns = memory.record_many(said[:300])
    memory.flush()
    turns += memory.record_many(said[300:])
    assert memory.status().index.endswith("ok")
    assert best(memory, said[::16], 1) == [[turn.id] for turn in turns[::16]]


def test_a_small_scope_is_found_in_a_large_space(open_memory):
    memory = open_memory(policy=Policy.classic(max_distance=0.9))
    memory.within(scope="busy").record_many([{"text": "the red kite"}] * 400)
    quiet = memory.within(scope="quiet")
    turn = quiet.record("a red bucket and a spade")
    memory.flush()
    assert [hit.entry for hit in quiet.recall("the red kite")] == [turn]


def test_an_entry_that_is_rewritten_during_a_recall_gives_no_stale_passage(open_memory):
    class Meddling(FakeEmbedder):
        def embed_query(self, text):
            if text == "locker code":
                writer.learn("Gone.", id=concept.id)
            return super().embed_query(text)

    writer = open_memory()
    concept = writer.learn("The locker code is 7741.")
    writer.flush()
    assert open_memory(embedder=Meddling()).recall("locker code") == []


def test_an_embedder_without_token_vectors_serves(open_memory, minilm):
    class SentencesOnly:
        name = "sentences-only"

        def embed_passages(self, texts):
            return [type(one)(one.vector) for one in minilm.embed_passages(texts)]

        def embed_query(self, text):
            return self.embed_passages([text])[0]

    memory = open_memory(embedder=SentencesOnly())
    car, _ = memory.record_many([{"text": "We bought a Volvo."}, {"text": "The soup is cold."}])
    assert memory.recall("Which car do I drive?")[0].entry == car


def test_the_cache_drops_what_has_gone_unused_longest_and_always_keeps_the_last():
    cache = Cache(25_000)
    for key in "ab":
        cache.put(key, key, 10_000)
    cache.get("a")
    cache.put("c", "c", 10_000)
    assert list(map(cache.get, "abc")) == ["a", None, "c"]
    cache.put("d", "d", 10**9)
    assert list(map(cache.get, "abcd")) == [None, None, None, "d"]


@pytest.mark.setups("folder")
@pytest.mark.parametrize(
    "statement", [changes._LINKED, concepts._IN_SLOT, concepts._SUCCEEDED, concepts._REPLACED_SINCE]
)
def test_what_was_learned_is_looked_up_without_scanning_the_space(memory, tmp_path, statement):
    query = str(statement.compile(dialect=sqlite.dialect()))
    with closing(sqlite3.connect(tmp_path / "store" / "ledger.sqlite3")) as ledger:
        plan = ledger.execute(f"EXPLAIN QUERY PLAN {query}", [1] * query.count("?")).fetchall()
    searches = [step for *_, step in plan if "memkit_" in step]
    assert [step for step in searches if " AND " not in step] == [] != searches
