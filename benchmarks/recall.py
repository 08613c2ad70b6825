"""How much of the labelled evidence is recalled, beside plain BM25.

python benchmarks/recall.py DATA [--model EMBEDDING_MODEL_FOLDER | --history FOLDER | --plot FILE.svg]
"""

import argparse
import re
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

import chinese
import history_questions as history
from questions import BUDGETS, Haystack, coding, evidence_in_pack, in_top_three, labelled, sessions_found, stored

CHINESE_BUDGET = 200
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


def report(name: str, columns: str, rows: list[tuple[bool, tuple]]) -> None:
    """Print the mean of each column, for all the questions and for those held out. A row starts with which it is."""
    held_out = [values for is_held_out, values in rows if is_held_out]
    for part, chosen in {"all": [values for _, values in rows], "held out": held_out}.items():
        if chosen:
            means = [percent(column) for column in zip(*chosen, strict=True)]
            print(f"{name}, {part} ({len(chosen)}): {columns}", *means, flush=True)


def chat_figures(name: str, haystacks: list[Haystack], budget: int, model: str | None) -> None:
    rows = []
    with stored(haystacks, model) as asked:
        for memory, question in asked:
            values = (evidence_in_pack(memory, question, budget), *sessions_found(memory, question))
            rows.append((question.is_held_out, values))
    report(name, "evidence, any@1, any@5, all@5", rows)
    print(f"{name}: evidence of plain BM25", bm25_evidence(haystacks, budget))


def figures(data: Path, model: str | None) -> None:
    chat_figures("locomo", labelled(data, "locomo"), BUDGETS["locomo"], model)
    with stored([coding(data)], model) as asked:
        report("identifiers", "top 3", [(each.is_held_out, (in_top_three(memory, each),)) for memory, each in asked])
    if model:
        return  # Embedding the others is slow without a GPU.
    for name in ("longmemeval", "beam"):
        chat_figures(name, labelled(data, name), BUDGETS[name], None)
    chat_figures("chinese", chinese.haystacks(), CHINESE_BUDGET, None)


def history_figures(folder: Path) -> None:
    with history.stored_history(folder) as memory:
        turns = history.all_turns(memory)
        rows = []
        for commit in history.commits(folder, turns):
            if commit.is_held_out:
                ranked = list(dict.fromkeys(hit.session for hit in memory.search(commit.subject, 100)))
                rows.append((True, tuple(any(name in commit.sessions for name in ranked[:k]) for k in (1, 5))))
        report("commits", "any@1, any@5", rows)
        rows = []
        for each in history.recollections(turns):
            rows.append((each.is_held_out, (each.turn_id in [hit.id for hit in memory.search(each.text, 3)],)))
        report("recollections", "top 3", rows)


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
    for name in ("data", "--model", "--history", "--plot"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    given = parser.parse_args()
    if given.plot:
        plot(given.data, given.plot)
    elif given.history:
        history_figures(given.history)
    else:
        figures(given.data, given.model and str(given.model))
