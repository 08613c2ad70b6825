"""How many made-up secrets are caught, and what is redacted from real history.

python benchmarks/redaction.py [TRANSCRIPT ...]

Each distinct redaction in the transcripts is printed with the text before it, to be read. Secrets are cut short.
"""

import json
import sys
import time
from collections import Counter
from pathlib import Path

from harness import report
from secret_samples import samples
from secret_samples_development import DEVELOPMENT
from secret_samples_held_out import HELD_OUT

from foldmem.core.turns import strings_in
from foldmem.redaction.search import find_secrets
from foldmem.redaction.standard import redact
from foldmem.redaction.strict import redact_strictly

SHOWN = 6  # Characters of a secret.


def measure_samples() -> None:
    for name, parts, target in (("development", DEVELOPMENT, None), ("held-out", HELD_OUT, 97)):
        all_samples = list(samples(parts))
        missed = [sample for sample in all_samples if sample.leaks_from(redact(sample.text))]
        # The strict level starts from the standard one, so it can leak only what that missed.
        leaked = [sample for sample in missed if sample.leaks_from(redact_strictly(sample.text))]
        print(f"{name}: {len(all_samples):,} samples, {len(missed)} missed, {len(leaked)} at the strict level")
        report("  % missed at the standard level", 100 * len(missed) / len(all_samples), target and 100 - target)
        for field in ("shape", "context"):
            print(f"  most missed by {field}:", Counter(getattr(sample, field) for sample in missed).most_common(4))


def list_redactions(paths: list[str]) -> None:
    found = Counter()
    characters = 0
    seconds = 0.0
    for path in paths:
        with Path(path).open(encoding="utf-8") as file:
            texts = [text for line in file for text in strings_in(json.loads(line))]
        characters += sum(map(len, texts))
        began = time.process_time()
        for text in texts:
            kinds_by_start = {start: kind for start, _, kind in reversed(find_secrets(text))}
            for start, kind in kinds_by_start.items():
                found[f"{kind:12}{text[max(0, start - 40) : start + SHOWN]!r}…"] += 1
        seconds += time.process_time() - began
    print(f"{found.total()} redactions in {characters / 1e6:.1f} million characters, in {seconds:.1f} s of CPU")
    for description, count in found.most_common():
        print(f"{count:5}  {description}")


if __name__ == "__main__":
    if sys.argv[1:]:
        list_redactions(sys.argv[1:])
    else:
        measure_samples()
