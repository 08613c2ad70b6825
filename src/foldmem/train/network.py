"""A language model on this machine, with any LoRA adapter: scoring it, fitting it, and letting it write."""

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


@contextmanager
def _within_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise FoldmemError("the GPU is out of memory. Free some, or use a smaller model.") from None


class Network:
    def __init__(self, base_model: str) -> None:
        """On the GPU if there is one. Weights are read as data: no code from the model's folder is run."""
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
        dtype = "auto" if device else torch.float32  # Few CPUs are quick in half precision.
        try:
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(base_model, trust_remote_code=False)
            self.model: Any = transformers.AutoModelForCausalLM.from_pretrained(
                base_model, dtype=dtype, device_map=device, trust_remote_code=False
            )
        except Exception as error:  # Neither the hub's errors nor those of safetensors have a narrower base.
            raise FoldmemError(
                f"cannot load {base_model} ({one_line(str(error), 160)}). Check its name, and the network."
            ) from None
        self.context_size: int = getattr(self.model.config.get_text_config(), "max_position_embeddings", 8_192)

    def wear(self, adapter: Path) -> None:
        self.model = peft.PeftModel.from_pretrained(self.model, adapter)

    def take_off(self) -> None:
        self.model = self.model.unload()

    def save(self, folder: str) -> None:
        self.model.save_pretrained(folder, save_embedding_layers=False)
        Path(folder, "README.md").unlink(missing_ok=True)  # An empty form for the hub.

    @_within_memory()
    def total_loss(self, example: Tokens) -> float:
        with torch.no_grad():
            return float(self._loss(example))

    def fit(self, examples: Sequence[Tokens], rank: int, learning_rate: float) -> Iterator[None]:
        """Train a new adapter, with a step for each example. It yields after each."""
        torch.manual_seed(0)
        lora = peft.LoraConfig(task_type="CAUSAL_LM", r=rank, lora_alpha=2 * rank, target_modules="all-linear")
        self.model = peft.get_peft_model(self.model, lora).train()
        weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        optimiser = torch.optim.AdamW(weights, learning_rate)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(examples))
        for example in examples:
            with _within_memory():
                torch.autograd.backward(self._loss(example) / len(example.learned))
                torch.nn.utils.clip_grad_norm_(weights, 1)
                optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            yield
        self.model.eval()

    @_within_memory()
    def reply(self, prompt: list[int], limit: int, take: Callable[[int], bool]) -> None:
        """Hand over each token as it is chosen, until the model ends its turn or `take` says that it wants no more."""
        ends, ids = special_ids(self.tokenizer), self._tensor([prompt])

        def is_over(so_far: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
            token = int(so_far[0, -1])
            return self._tensor([token in ends or not take(token)])

        self.model.generate(
            input_ids=ids, attention_mask=torch.ones_like(ids), max_new_tokens=limit, stopping_criteria=[is_over]
        )

    def _loss(self, example: Tokens) -> torch.Tensor:
        """Logits are worked out only where they count: they are the largest tensor."""
        ids, learned = self._tensor(example.ids), self._tensor(example.learned)
        logits = self.model(input_ids=ids[None], logits_to_keep=learned - 1, use_cache=False).logits[0]
        return torch.nn.functional.cross_entropy(logits.float(), ids[learned], reduction="sum")

    def _tensor(self, values: Sequence[object]) -> torch.Tensor:
        return torch.tensor(values, device=self.model.device)
