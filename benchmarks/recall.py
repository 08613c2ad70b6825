"""How much of the labelled evidence is recalled, beside plain BM25 and with each signal left out.

python benchmarks/recall.py DATA [--model EMBEDDING_MODEL_FOLDER | --ablation | --plot FILE.svg]
"""

import argparse
import re
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from unittest import mock

from questions import BUDGETS, Haystack, coding, evidence_in_pack, in_top_three, labelled, sessions_found, stored

from foldmem.recall import duplicates, matching
from foldmem.recall.ranking import context, wording

PLOTTED = (250, 500, 1_000, 2_000, 4_000, 8_000, 16_000)


def percent(values: Iterable[float]) -> float:
    return round(100 * mean(values), 1)


def bm25_evidence(haystacks: list[Haystack], budget: int) -> float:
    """SQLite's BM25 with Porter stems over any of the question's words, packed best first."""
    shares = []
    for turns, questions in haystacks:
        db = sqlite3.connect(":memory:")
        db.execute("CREATE VIRTUAL TABLE t USING fts5(text, tokenize='porter unicode61')")
        said = [f"{turn.get('speaker', turn['role'])}: {turn['text']}" for turn in turns]
        db.executemany("INSERT INTO t VALUES (?)", zip(said))
        for question in questions:
            room, packed = 4 * budget, set()
            query = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question.text))
            for row, text in db.execute("SELECT rowid, text FROM t(?) ORDER BY rank LIMIT ?", (query, budget // 10)):
                if (cost := len(f"[{row} 2026-01-01] {text}\n".encode())) <= room:
                    room -= cost
                    packed.add(row)
            shares.append(mean(turn["row"] in packed for turn in question.evidence))
    return percent(shares)


def figures(data: Path, model: str | None) -> None:
    for name, budget in BUDGETS.items():
        if model and name != "locomo":
            continue  # Embedding the others is slow without a GPU.
        with stored(haystacks := labelled(data, name), model) as asked:
            evidence = percent(evidence_in_pack(*each, budget) for each in asked)
            sessions = [percent(column) for column in zip(*(sessions_found(*each) for each in asked), strict=True)]
        print(name, "evidence", evidence, "any@1, any@5, all@5", sessions, "BM25", bm25_evidence(haystacks, budget))
    with stored([coding(data, seed=2)], model) as asked:
        print("coding, top 3 of", len(asked), "questions", percent(in_top_three(*each) for each in asked))


def ablation(data: Path) -> None:
    changes = {"nothing": (wording, "WEIGHTS", wording.WEIGHTS)}
    for stage in (context, wording):
        for signal in stage.WEIGHTS._fields:
            changes[signal] = (stage, "WEIGHTS", stage.WEIGHTS._replace(**{signal: 0}))
    changes["prefix matches"] = (matching, "PREFIX_MATCH_WEIGHT", 0)
    changes["newer first"] = (duplicates, "MAX_REORDERED", 0)
    rows = {label: [] for label in changes if label not in ("meaning", "definition")}
    for name, budget in (BUDGETS | {"coding": 0}).items():
        with stored(labelled(data, name) if budget else [coding(data, seed=2)]) as asked:
            for label, row in rows.items():
                with mock.patch.object(*changes[label]):
                    row.append(percent(evidence_in_pack(*q, budget) if budget else in_top_three(*q) for q in asked))
    print("\n".join(f"| {label} | {' | '.join(map(str, row))} |" for label, row in rows.items()))


def plot(data: Path, file: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams["svg.fonttype"] = "none"
    figure, panels = pyplot.subplots(1, len(BUDGETS), figsize=(10, 3.2), sharey=True, layout="constrained")
    for panel, name in zip(panels, BUDGETS, strict=True):
        with stored(haystacks := labelled(data, name)) as asked:
            ours = [percent(evidence_in_pack(*each, budget) for each in asked) for budget in PLOTTED]
        panel.semilogx(PLOTTED, ours, "o-", label="foldmem")
        panel.semilogx(PLOTTED, [bm25_evidence(haystacks, budget) for budget in PLOTTED], "s--", label="plain BM25")
        panel.set(title=f"{name}-dev", xlabel="budget, tokens", ylim=(0, 102))
        panel.set_xticks(PLOTTED, [f"{budget / 1000:g}k" for budget in PLOTTED])
        panel.minorticks_off()
    panels[0].set_ylabel("evidence in the pack, %")
    panels[0].legend(loc="lower right")
    figure.savefig(file, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "--model", "--plot"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--ablation", action="store_true")
    given = parser.parse_args()
    if given.plot:
        plot(given.data, given.plot)
    elif given.ablation:
        ablation(given.data)
    else:
        figures(given.data, given.model and str(given.model))
