"""A language model on this machine, with or without a LoRA adapter: scoring it, fitting it, and letting it write."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import peft
import torch
import transformers

from foldmem.core.errors import FoldmemError
from foldmem.core.text import one_line
from foldmem.train.tokens import Tokens, special_ids

DEFAULT_CONTEXT_SIZE = 8_192  # For a model whose configuration gives none.
QUOTED_ERROR_BYTES = 160


@contextmanager
def _explain_out_of_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise FoldmemError("the GPU is out of memory. Free some, or use a smaller model.") from None


class Network:
    """A model and its tokenizer, loaded on the GPU if there is one.

    `base_model` is a folder, or a name on Hugging Face. Its weights are read as data: none of its code is run.
    """

    def __init__(self, base_model: str) -> None:
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
        dtype = "auto" if device else torch.float32  # Few CPUs are quick in half precision.
        try:
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(base_model, trust_remote_code=False)
            self.model: Any = transformers.AutoModelForCausalLM.from_pretrained(
                base_model, dtype=dtype, device_map=device, trust_remote_code=False
            )
        except Exception as error:  # Neither the hub's errors nor those of safetensors have a narrower base.
            cause = one_line(str(error), QUOTED_ERROR_BYTES)
            raise FoldmemError(f"cannot load {base_model} ({cause}). Check its name, and the network.") from None
        config = self.model.config.get_text_config()
        self.context_size: int = getattr(config, "max_position_embeddings", DEFAULT_CONTEXT_SIZE)

    def load_adapter(self, adapter: Path) -> None:
        """Load the adapter in this folder on top of the base model."""
        self.model = peft.PeftModel.from_pretrained(self.model, adapter)

    def remove_adapter(self) -> None:
        """Go back to the base model."""
        self.model = self.model.unload()

    def save(self, folder: str) -> None:
        """Write the adapter's weights to a folder."""
        self.model.save_pretrained(folder, save_embedding_layers=False)
        Path(folder, "README.md").unlink(missing_ok=True)  # PEFT writes an empty model card for the hub.

    @_explain_out_of_memory()
    def total_loss(self, example: Tokens) -> float:
        """Return the sum of the losses on the example's learned tokens, without training on it."""
        with torch.no_grad():
            return float(self._loss(example))

    def fit(self, examples: Sequence[Tokens], rank: int, learning_rate: float) -> Iterator[None]:
        """Train a new adapter, with one step for each example. It yields after each step, so iterate it to its end."""
        torch.manual_seed(0)
        lora = peft.LoraConfig(task_type="CAUSAL_LM", r=rank, lora_alpha=2 * rank, target_modules="all-linear")
        self.model = peft.get_peft_model(self.model, lora).train()
        weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        optimiser = torch.optim.AdamW(weights, learning_rate)
        decay = torch.optim.lr_scheduler.LinearLR(optimiser, start_factor=1, end_factor=0, total_iters=len(examples))
        for example in examples:
            with _explain_out_of_memory():
                mean_loss = self._loss(example) / len(example.learned)
                torch.autograd.backward(mean_loss)
                torch.nn.utils.clip_grad_norm_(weights, max_norm=1)
                optimiser.step()
            decay.step()
            optimiser.zero_grad()
            yield
        self.model.eval()

    @_explain_out_of_memory()
    def reply(self, prompt: list[int], limit: int, take: Callable[[int], bool]) -> None:
        """Generate up to `limit` tokens, and pass each to `take`. Stop when that returns False, or the turn ends."""
        end_tokens = special_ids(self.tokenizer)
        ids = self._tensor([prompt])

        def should_stop(so_far: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
            token = int(so_far[0, -1])
            if token in end_tokens:
                return self._tensor([True])
            wants_more = take(token)
            return self._tensor([not wants_more])

        self.model.generate(
            input_ids=ids, attention_mask=torch.ones_like(ids), max_new_tokens=limit, stopping_criteria=[should_stop]
        )

    def _loss(self, example: Tokens) -> torch.Tensor:
        ids = self._tensor(example.ids)
        learned = self._tensor(example.learned)
        # The logits are the largest tensor, so they are computed only where they predict a learned token.
        output = self.model(input_ids=ids.unsqueeze(0), logits_to_keep=learned - 1, use_cache=False)
        return torch.nn.functional.cross_entropy(output.logits[0].float(), ids[learned], reduction="sum")

    def _tensor(self, values: Sequence[object]) -> torch.Tensor:
        return torch.tensor(values, device=self.model.device)
