"""Runs and repairs as the terminal shows them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import msgspec

from kgload.commands import table
from lfc.results.answers import Answered
from lfc.results.metrics import Baseline, FamilyResult, Metrics
from lfc.results.repair import Repair
from lfc.results.result import Result
from lfc.results.runs import Run
from lfc.suite.case import Origin

LOW_MASS = 0.5
EXAMPLES = 4
DRAWN_BY = "file", "split", "negatives", "retriever", "context_tokens", "seed"
type Rates = Mapping[str, FamilyResult | Baseline]  # By family.


def run_data(result: Result) -> dict[str, object]:
    return {
        "run": result.id,
        **msgspec.to_builtins(result.metrics),
        "model": msgspec.to_builtins(result.record.model),
        "origins": msgspec.to_builtins(result.record.origins),
        "asked": result.record.asked,
        "usage": msgspec.to_builtins(result.record.usage),
        "unanswered_cases": result.record.unanswered_cases,
        "ended": result.record.ended,
        "libraries": result.record.libraries,
        "folder": str(result.folder.path),
        "browser": result.browser,
    }


def run_text(result: Result) -> str:
    run, metrics, lengths = result.record, result.metrics, result.metrics.context_tokens
    header = [
        "family",
        "accuracy",
        "consistency",
        "both",
        "said Yes",
        "checks",
        "always Yes",
        "names",
    ]
    parts = [
        f"{run.title}\n"
        f"{metrics.cases:,} cases, {metrics.questions:,} questions, contexts of "
        f"{lengths.shortest:,} to {lengths.longest:,} tokens (mean {lengths.mean:,.0f})",
        table([header, *(_row(*family) for family in metrics.families.items())], range(1, 8)),
        "In brackets: 95% intervals, clustered by case. The last two columns are the accuracy and\n"
        "consistency of always saying Yes, and of checking only that the names are in the context.",
        *caveats(run),
    ]
    if metrics.inconsistent:
        parts.append(f"Inconsistent checks: {metrics.inconsistent:,}. For example:")
        parts += _examples(result.folder.answered())
    parts.append(
        f"Run {run.id} is saved in {result.folder.path}\n"
        f"For all its failures in one page: lfc report {run.id} -o report.html"
    )
    return "\n\n".join([*parts, link_text(result.browser)] if result.browser else parts)


def link_text(link: str) -> str:
    return (
        "To see the inconsistent facts in Neo4j Browser, open this link, log in and run the "
        f"query in the editor.\n`kgload server status` has the managed server's password.\n{link}"
    )


def provenance(run: Run) -> dict[str, str]:
    """What it takes to make the run again."""
    model = run.model

    def of_origins(name: str) -> str:
        return ", ".join(dict.fromkeys(str(getattr(origin, name)) for origin in run.origins))

    found = {
        "ended": run.ended[:19].replace("T", " ") + " UTC",
        "model": model.name,
        "revision": model.revision,
        "adapter": model.adapter and f"{model.adapter} ({model.adapter_digest})",
        "back end": ", ".join(
            filter(None, [model.backend, model.device, model.dtype, model.quantization])
        ),
        "engine": model.engine,
        "prompt": model.prompt.template,
        "graph": of_origins("graph"),
        "graph version": of_origins("version"),
        **{name.replace("_", " "): of_origins(name) for name in DRAWN_BY},
        "libraries": ", ".join(map(" ".join, run.libraries.items())),
    }
    return {name: value for name, value in found.items() if value}


def provenance_text(run: Run) -> str:
    return table([[name, text.replace("\n", "\\n")] for name, text in provenance(run).items()])


def listed(run: Run) -> dict[str, object]:
    families, origin = run.metrics.families, run.origins[0]
    return {
        "run": run.id,
        "ended": run.ended,
        "model": run.model.name,
        "adapter": run.model.adapter,
        "graph": origin.graph or origin.file,
        "families": list(families),
        "accuracy": [family.accuracy for family in families.values()],
        "consistency": [family.consistency for family in families.values()],
    }


def listing_text(runs: Sequence[Mapping[str, Any]]) -> str:
    rows = [
        [
            *(run["run"], run["graph"], " + ".join(filter(None, (run["model"], run["adapter"])))),
            str(len(run["families"])),
            *(f"{fmean(run[rate]):.3f}" for rate in ("accuracy", "consistency")),
        ]
        for run in runs
    ]
    header = ["run", "graph", "model", "families", "accuracy", "consistency"]
    note = "The rates are means over the families. `lfc runs show RUN` has each."
    return f"{table([header, *rows], range(3, 6))}\n\n{note}" if runs else "There is no run yet."


def comparison_text(bare: Result, tuned: Result) -> str:
    rows = before_and_after(bare.metrics.families, tuned.metrics.families)
    return (
        f"{run_text(bare)}\n\nThe same questions, before and after fine-tuning (--adapter "
        f"{tuned.record.model.adapter}, run {tuned.id}):\n\n{table(rows, range(1, 5))}"
    )


def repair_text(repair: Repair) -> str:
    rows = before_and_after(repair.raw.families, repair.repaired.families, "repaired")
    return (
        f"Run {repair.run}: {repair.changed:,} of {repair.raw.questions:,} answers changed.\n\n"
        + table(rows, range(1, 5))
    )


def before_and_after(before: Rates, after: Rates, changed: str = "tuned") -> list[list[str]]:
    rates = "accuracy", "consistency"
    rows = (
        [name, *(f"{getattr(some[name], rate):.3f}" for rate in rates for some in (before, after))]
        for name in before
    )
    return [["family", rates[0], changed, rates[1], changed], *rows]


def _row(name: str, family: FamilyResult) -> list[str]:
    def with_interval(rate: str) -> str:
        low, high = family.intervals[rate]
        return f"{getattr(family, rate):.3f} [{low:.2f}, {high:.2f}]"

    def pair(baseline: Baseline) -> str:
        return f"{baseline.accuracy:.2f} {baseline.consistency:.2f}"

    rates = with_interval("accuracy"), with_interval("consistency"), f"{family.joint:.3f}"
    baselines = pair(family.always_yes), pair(family.name_matching)
    return [name, *rates, f"{family.yes:.0%}", f"{family.n:,}", *baselines]


def caveats(run: Run) -> list[str]:
    return [*_of_scores(run.metrics, run.origins), *_asking(run)]


def _of_scores(metrics: Metrics, origins: list[Origin]) -> list[str]:
    caveats = []
    found = metrics.evidence_found
    if found is not None and (found < 1 or any(origin.encoder for origin in origins)):
        by_context = (f"{name} {f.supported_accuracy:.3f}" for name, f in metrics.families.items())
        caveats.append(
            f"Evidence that reached the context: {found:.1%}. "
            f"Accuracy by the context alone: {', '.join(by_context)}."
        )
    if metrics.families.keys() & {"syllogism", "first-order"} and len(metrics.families) > 1:
        caveats.append(
            "Every case's facts form a chain, so the other families saw other facts than they "
            "would without syllogism and first-order."
        )
    caveats += [
        f"On {name}, checking each half without the join scores an accuracy of "
        f"{family.no_join.accuracy:.3f}; the model scores {family.accuracy:.3f}."
        for name, family in metrics.families.items()
        if family.no_join
    ]
    if metrics.unreadable:
        caveats.append(
            f"Unreadable answers: {metrics.unreadable:,}. They are neither Yes nor No: none is "
            "correct, and none passes a check."
        )
    if metrics.answer_mass is not None and metrics.answer_mass < LOW_MASS:
        caveats.append(
            f"The answer words had {metrics.answer_mass:.0%} of the model's probability on "
            "average: left to itself, it would often say something else."
        )
    if negators := {origin.negator for origin in origins} - {""}:
        caveats.append(f"Negations that {', '.join(negators)} wrote are marked, and may be wrong.")
    return caveats


def _asking(run: Run) -> Iterator[str]:
    metrics = run.metrics
    if metrics.from_text and not run.model.prompt.reasoning_tokens:
        yield (
            f"Answers read from text, since the server did not weigh both words: "
            f"{metrics.from_text:,}. Their probabilities are 0 or 1."
        )
    if run.asked is not None and run.asked < metrics.questions:
        yield f"Answers that were known already: {metrics.questions - run.asked:,}."
    if (usage := run.usage) and usage.requests and not usage.tokens:
        yield f"The server gave no token counts for its {usage.requests:,} requests."
    elif usage:
        yield (
            f"The server counted {usage.prompt_tokens:,} tokens of prompts and "
            f"{usage.reply_tokens:,} of replies, in {usage.requests:,} requests."
        )


def _examples(answered: Iterable[Answered]) -> list[str]:
    examples: dict[str, str] = {}
    for case, answers in answered:
        for check in case.checks:
            if check.family not in examples and answers.consistent(check) is False:
                examples[check.family] = f"  {check.family}" + "".join(
                    f"\n    {answers.word(number):<3}  {case.questions[number].text}"
                    for number in (*check.premises, check.question)
                )
        if len(examples) >= EXAMPLES:
            break
    return list(examples.values())[:EXAMPLES]
