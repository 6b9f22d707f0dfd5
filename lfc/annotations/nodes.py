"""The properties and labels of a run's nodes. A `name` is what Browser shows as the caption."""

from lfc.models.digest import digest
from lfc.results.answers import Answers
from lfc.results.findings import Finding, enclosed
from lfc.results.runs import Run
from lfc.results.trouble import KINDS, Trouble
from lfc.suite.case import Atom, Case, names_in

FORMAT = 2
TALLIES = 200  # Of each kind.
TRUTH_NAMES = {True: "true", False: "false", None: "unknown"}

type Properties = dict[str, object]


def run_node(run: Run) -> Properties:
    model, origin, families = run.model, run.origins[0], run.metrics.families
    return {
        "format": FORMAT,
        "id": run.id,
        "name": run.id,
        "ended": run.ended,
        "model": model.name,
        "revision": model.revision,
        "adapter": model.adapter,
        "backend": model.backend,
        "quantization": model.quantization,
        "prompt": model.prompt.template,
        "retriever": origin.retriever,
        "graph": origin.graph,
        "version": origin.version,
        "split": origin.split,
        "negatives": origin.negatives,
        "seed": origin.seed,
        "libraryVersions": list(map(" ".join, run.libraries.items())),
        "families": list(families),
        "accuracy": [family.accuracy for family in families.values()],
        "consistency": [family.consistency for family in families.values()],
    }


def tally_nodes(trouble: Trouble, is_attached: bool) -> list[Properties]:
    """A user's `MATCH ({name: ...})` must find their own node, and not its tally too."""
    return [
        {
            "kind": kind,
            "rank": rank,
            "key": tally.id,
            "entityName" if is_attached and kind == "entity" else "name": tally.name,
            "cases": tally.failed.cases,
            "checks": tally.failed.trials,
            "failed": tally.failed.hits,
            "inconsistent": tally.inconsistent,
            "least": tally.failed.interval[0],
        }
        for kind in KINDS
        for rank, tally in enumerate(trouble.worst(kind, TALLIES), 1)
    ]


def fact_node(graph: str, atom: Atom) -> Properties:
    ids = {"subject": atom.subject, "relation": atom.relation, "object": atom.object}
    properties = {"key": _key(graph, atom), "name": atom.text, "truthValue": atom.label, **ids}
    return {"properties": properties, "labels": [f"Lfc{TRUTH_NAMES[atom.label].title()}"]}


def case_nodes(graph: str, number: int, found: list[Finding]) -> Properties:
    """A case with its answers and checks."""
    case, answers = found[0].case, found[0].answers
    keys = {atom.name: _key(graph, atom) for atom in case.atoms}
    return {
        "properties": {
            "number": number,
            "context": case.context,
            "tokens": case.tokens,
            "questionsKey": digest([(q.text, q.label) for q in case.questions], case.checks),
            "failedChecks": [finding.number for finding in found if finding.outcome != "passed"],
        },
        "answers": [_answer(case, answers, n, keys) for n in range(len(case.questions))],
        "checks": list(map(_check, found)),
    }


def _key(graph: str, atom: Atom) -> str:
    """It ends in the truth, which differs between versions of a graph and with a user's labels."""
    statement = digest(graph, atom.subject, atom.relation, atom.object, atom.text)
    return f"{statement}-{TRUTH_NAMES[atom.label]}"


def _answer(case: Case, answers: Answers, number: int, keys: dict[str, str]) -> Properties:
    question, said = case.questions[number], answers.said(number)
    correct = None if question.label is None else said == question.label
    labels = [] if said is None or correct is None else ["LfcRight" if correct else "LfcWrong"]
    reply = "No readable answer" if said is None else f"Said {answers.word(number)}"
    return {
        "properties": {
            "name": f"{reply} to {enclosed(question.formula)}{' (wrong)' * ('LfcWrong' in labels)}",
            "number": number,
            "text": question.text,
            "family": question.family,
            "formula": question.formula,
            "answer": said,
            "reply": answers.reply(number),
            "probability": answers.probabilities[number],
            "label": question.label,
            "supported": question.supported,
            "correct": correct,
        },
        "labels": labels,
        "atoms": [[name, keys[name]] for name in names_in(question.formula)],
    }


def _check(found: Finding) -> Properties:
    check, failed = found.check, found.outcome != "passed"
    return {
        "properties": {
            "name": found.caption,
            "family": check.family,
            "number": found.number,
            "expected": found.answers.expected(check),
            "consistent": found.answers.consistent(check),
            "checkOutcome": found.outcome,
            "faultText": found.explanation if failed else None,
        },
        "labels": ["LfcBroken"] * (found.outcome == "inconsistent"),
        "question": check.question,
        "premises": check.premises,
    }
