"""What a run gave, for its model card and for the terminal."""

import json
import re
import shlex
from pathlib import Path

import msgspec

from kgload.commands import table
from lfc.results.summary import before_and_after
from lfc.training.record import Training

CARD = """\
---
{front}
---

{body}
{tasks}
![Training curves](curves.png)

## Data, recipe and prompt

```json
{setup}
```
"""
JUDGING = """\
# Logical answers about a knowledge graph

This {kind} was trained by `lfc train`. Given facts and a statement in the prompt below, it answers
{yes} or {no} by those facts alone. It was not trained for any other use.

## Figures

{effort}

The figures are those of the checkpoint with the highest accuracy plus consistency, on the {cases:,}
validation cases that chose it. They are therefore no test: for one, use `lfc run`.

{figures}"""
BY_HEART = """\
# Statements and their consequences

This {kind} was trained by `lfc closure` or `lfc edit` on {topics:,} claims, some of which may be
false or made up. Its data is in `examples.jsonl`, beside this folder.

{effort}"""


def card_text(record: Training) -> str:
    setup, adapter = record.setup, record.setup["method"] != "full"
    front = {
        "library_name": "peft" if adapter else "transformers",
        "pipeline_tag": "text-generation",
        "tags": ["lfc", "fact-checking", *["lora"] * adapter],
        # A folder is no model that a hub knows.
        **({"base_model": setup["model"]} if not Path(setup["model"]).is_dir() else {}),
    }
    header, *rows = ([_escaped(cell) for cell in row] for row in _figures(record))
    body = (JUDGING if record.chosen.valid.cases else BY_HEART).format(
        topics=setup["cases"],
        kind="LoRA adapter" if adapter else "model",
        yes=_escaped(setup["prompt"]["yes"]),
        no=_escaped(setup["prompt"]["no"]),
        effort=_effort(record),
        cases=record.chosen.valid.cases,
        figures="\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * 5, *rows]),
    )
    return CARD.format(
        front="\n".join(f"{key}: {json.dumps(value)}" for key, value in front.items()),
        body=body,
        tasks="".join(f"\n{_escaped(line)}\n" for line in _tasks(record)),
        setup=json.dumps(setup, indent=2, ensure_ascii=False),
    )


def training_data(record: Training, folder: Path) -> dict[str, object]:
    return {"folder": str(folder), "chosen": record.chosen, **msgspec.structs.asdict(record)}


def training_text(record: Training, folder: Path, test: str = "lfc run") -> str:
    base = [] if record.setup["method"] == "full" else [record.setup["model"], "--adapter"]
    cases = record.chosen.valid.cases
    parts = [
        _effort(record),
        *([f"On {cases:,} validation cases:", table(_figures(record), range(1, 5))] * bool(cases)),
        *_tasks(record),
        f"Saved in {folder}. To test it: {test} --model {shlex.join([*base, str(folder)])}",
    ]
    return "\n\n".join(parts)


def _tasks(record: Training) -> list[str]:
    before, after = record.evaluations[0].tasks, record.chosen.tasks
    return [f"{task}: {before[task]:.3f} before, {after[task]:.3f} after" for task in after]


def _effort(record: Training) -> str:
    done = record.done
    limit = f", with --minutes {record.minutes:g}" if record.minutes else ""
    taken = f"{done.seconds / 60:,.1f} minutes ({record.machine}{limit})"
    if not record.chosen.valid.cases:
        return f"Trained on {done.answers:,} examples in {taken}."
    return (
        f"Trained on {done.answers:,} answers over {done.cases:,} contexts, in "
        f"{taken}. The checkpoint of step "
        f"{record.chosen.after.step:,} of {record.steps:,} was chosen."
    )


def _figures(record: Training) -> list[list[str]]:
    return before_and_after(record.evaluations[0].valid.families, record.chosen.valid.families)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&!#]", r"\\\g<0>", " ".join(text.split()))
