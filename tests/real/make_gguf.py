"""Make the default model of `make real`: `python make_gguf.py OUT.gguf`.

conda-forge's llama.cpp has no converter, and the one in its source needs PyTorch. This one needs only
`gguf` and `huggingface-hub`, and knows only this model.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal
from huggingface_hub import snapshot_download

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
REVISION = "a10cc1512eabd3dde888204e902eca88bddb4951"
TEMPLATE = Path(__file__).with_name("chat.jinja")


def main(out):
    folder = Path(snapshot_download(MODEL, revision=REVISION, allow_patterns=["*.json", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_bytes())
    partial = out.with_suffix(".partial")  # make would take half a file for a whole one
    writer = gguf.GGUFWriter(partial, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, folder)
    add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(out)


def add_shape(writer, config):
    writer.add_name(MODEL)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    control = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_add_bos_token(False)
    special = gguf.SpecialVocab(folder, load_merges=True)
    special.chat_template = TEMPLATE.read_text(encoding="utf-8")
    special.add_to_gguf(writer, quiet=True)


def add_weights(writer, folder, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    kinds = gguf.GGMLQuantizationType
    for name, tensor in SafetensorsLocal(folder / "model.safetensors").tensors.items():
        weights = gguf.dequantize(np.asarray(tensor.mmap_bytes()), kinds[tensor.dtype]).reshape(tensor.shape)
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Transformers rotates a head's first half with its second; llama.cpp rotates adjacent pairs.
            halves = weights.reshape(-1, 2, head_size // 2, config["hidden_size"])
            weights = halves.swapaxes(1, 2).reshape(tensor.shape)
        kind = kinds.Q8_0 if weights.ndim == 2 else kinds.F32
        renamed = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(renamed, gguf.quantize(weights, kind), raw_dtype=kind)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
