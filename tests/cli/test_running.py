import pytest

from memkit import Memory


@pytest.mark.usefixtures("minilm")
def test_the_demo_prints_both_blocks_and_keeps_out_of_the_environments_store(
    memkit, tmp_path, monkeypatch
):
    monkeypatch.setenv("MEMKIT_DATABASE", "not a URL")
    monkeypatch.setenv("MEMKIT_EMBEDDER", "missing.gguf")
    run = memkit("demo")
    assert (run.code, run.err) == (0, "")
    assert all(part in run.out for part in ("stand-in", "<memory>", "<recalled>", "Blauwe Reiger"))
    assert not (tmp_path / "store").exists()


def test_the_demo_keeps_a_store_that_is_named_and_uses_a_space_of_its_own(memkit, tmp_path, minilm):
    (file := tmp_path / "chat.csv").write_text("text\nThe spare key is under the flowerpot.\n")
    options = ["--path", tmp_path / "kept", "--scope", "home", "--question", "Where is the key?"]
    assert "flowerpot" in memkit("demo", "--conversation", file, *options).out
    with Memory(tmp_path / "kept", embedder=minilm) as memory:
        assert memory.spaces() == ["demo"]
        assert {entry.scope for entry in memory.within("demo").entries("turn")} == {"home"}


def test_the_demo_uses_the_embedder_that_is_named(memkit):
    run = memkit("demo", "--embedder", "missing.gguf")
    assert run.code == 1
    assert "missing.gguf" in run.err
