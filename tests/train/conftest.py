import pytest

from foldmem.machine.lora_versions import AdapterVersions

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


@pytest.fixture(scope="session")
def tokenizer():
    """Bytes, and the special tokens of ChatML."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    inner = Tokenizer(models.BPE({char: n for n, char in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}, []))
    inner.pre_tokenizer, inner.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    inner.add_special_tokens(["<|im_start|>", "<|im_end|>"])
    return PreTrainedTokenizerFast(tokenizer_object=inner, eos_token="<|im_end|>", chat_template=CHATML)


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory, tokenizer):
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    torch.set_num_threads(1)
    torch.manual_seed(1)
    folder = tmp_path_factory.mktemp("models") / "tiny"
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=8_192, initializer_range=0.2, **sizes)
    LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder.resolve())


@pytest.fixture
def base(tiny_model, monkeypatch):
    monkeypatch.setenv("FOLDMEM_BASE_MODEL", tiny_model)
    return tiny_model


@pytest.fixture
def adapters(memory):
    return AdapterVersions(memory.namespace)


@pytest.fixture
def work(memory, transcript):
    """Import a session for each name, in which a test is run. It passes, unless another result is given."""

    def do(*names, result="3 passed in 0.1s", reply="Fixed.", at="2026-03-01T10:00:00Z"):
        call = {"id": "c1", "name": "bash", "input": {"command": "pytest"}}
        lines = [
            {"session": str(name), "at": at} | turn
            for name in names
            for turn in (
                {"role": "user", "text": f"Fix bug {name} in the cart."},
                {"role": "assistant", "text": "Testing.", "tool_calls": [call]},
                {"role": "tool", "text": result, "tool_call_id": "c1"},
                {"role": "assistant", "text": reply},
            )
        ]
        memory.ingest(transcript(*lines, name=f"{names[0]}.jsonl"))

    return do
