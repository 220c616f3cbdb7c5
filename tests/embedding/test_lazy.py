import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from memkit.embedding import lazy
from memkit.errors import EmbedderUnavailable


def test_threads_that_ask_together_share_one_load():
    load = Mock(return_value="model")
    model = lazy.Lazy("it", load)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: model.get(), range(32))) == {"model"}
    assert load.call_count == 1


def test_a_failure_is_repeated_without_trying_until_a_pause_has_passed(monkeypatch):
    monkeypatch.setattr(lazy, "_RETRY_WAIT_SECONDS", 60)
    load, clock = Mock(side_effect=[OSError("no route"), "model"]), Mock(return_value=0)
    model = lazy.Lazy("it", load, clock)
    for _ in range(3):
        with pytest.raises(EmbedderUnavailable, match="Cannot load it: no route"):
            model.get()
    assert load.call_count == 1
    clock.return_value = 60
    assert model.get() == "model"


def test_a_fresh_try_that_hangs_holds_no_caller_up(monkeypatch):
    monkeypatch.setattr(lazy, "_RETRY_WAIT_SECONDS", 0)
    release, clock = threading.Event(), Mock(return_value=0)
    load = Mock(side_effect=OSError("no route"))
    model = lazy.Lazy("it", load, clock)
    with pytest.raises(EmbedderUnavailable):
        model.get()
    load.side_effect, clock.return_value = release.wait, 60
    with pytest.raises(EmbedderUnavailable, match="no route"):
        model.get()
    release.set()
    model._done.wait()
    assert model.get() is True


def test_a_child_forked_during_a_download_loads_the_model_itself(in_a_fork):
    started, release = threading.Event(), threading.Event()

    def load():
        if not started.is_set():
            started.set()
            release.wait()
        return "model"

    model = lazy.shared(object(), "it", load)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(model.get)
        started.wait()
        loaded_in_child = in_a_fork(lambda: model.get() == "model")
        release.set()
    assert loaded_in_child
    assert waiting.result() == "model"
