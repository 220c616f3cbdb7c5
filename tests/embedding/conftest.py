import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def in_a_fork():
    """Runs a check in a forked child, and tells whether it passed. A hang counts as failure."""

    def run(check):
        child = os.fork()
        if not child:
            passed = False
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(120)
                passed = check()
            finally:
                os._exit(0 if passed else 1)
        return os.waitpid(child, 0)[1] == 0

    return run


_TENSORS = {
    "embeddings.word_embeddings": "token_embd",
    "embeddings.position_embeddings": "position_embd",
    "embeddings.token_type_embeddings": "token_types",
    "embeddings.LayerNorm": "token_embd_norm",
    "encoder.layer": "blk",
    "attention.self.query": "attn_q",
    "attention.self.key": "attn_k",
    "attention.self.value": "attn_v",
    "attention.output.dense": "attn_output",
    "attention.output.LayerNorm": "attn_output_norm",
    "intermediate.dense": "ffn_up",
    "output.dense": "ffn_down",
    "output.LayerNorm": "layer_output_norm",
}


@pytest.fixture(scope="session")
def gguf_file(tmp_path_factory):
    """all-MiniLM-L6-v2, converted from its published weights."""
    pytest.importorskip("llama_cpp", reason="needs the gguf extra")
    gguf = pytest.importorskip("gguf", reason="needs `pip install gguf` to make a model file")
    safetensors = pytest.importorskip("safetensors.numpy", reason="needs `pip install safetensors`")
    from huggingface_hub import hf_hub_download

    def fetch(name):
        return Path(hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", name))

    file = tmp_path_factory.mktemp("gguf") / "minilm.gguf"
    writer = gguf.GGUFWriter(file, "bert")
    _describe(writer, gguf, json.loads(fetch("tokenizer.json").read_bytes())["model"]["vocab"])
    for name, tensor in safetensors.load_file(fetch("model.safetensors")).items():
        if not name.startswith("pooler") and not name.endswith("position_ids"):
            for theirs, ours in _TENSORS.items():
                name = name.replace(theirs, ours)
            halved = tensor.ndim == 2 and name.startswith("blk")
            writer.add_tensor(name, tensor.astype(np.float16 if halved else np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return file


def _describe(writer, gguf, vocabulary):
    def spelled(token):
        if token.startswith("[") and token.endswith("]"):
            return token
        return token[2:] if token.startswith("##") else "▁" + token

    writer.add_context_length(512)
    writer.add_embedding_length(384)
    writer.add_feed_forward_length(1536)
    writer.add_block_count(6)
    writer.add_head_count(12)
    writer.add_layer_norm_eps(1e-12)
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_tokenizer_model("bert")
    writer.add_token_list([spelled(token) for token in sorted(vocabulary, key=vocabulary.get)])
    writer.add_token_type_count(2)
    writer.add_pad_token_id(vocabulary["[PAD]"])
    writer.add_unk_token_id(vocabulary["[UNK]"])
    writer.add_bos_token_id(vocabulary["[CLS]"])
    writer.add_sep_token_id(vocabulary["[SEP]"])
