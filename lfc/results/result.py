"""A finished run, as Python code sees it."""

from dataclasses import dataclass

import msgspec
import polars as pl

from lfc.results.findings import findings
from lfc.results.metrics import Metrics
from lfc.results.runs import Run, RunFolder


@dataclass(frozen=True)
class Result:
    record: Run
    browser: str | None = None  # A link to its inconsistent checks, if it has just gone into Neo4j.

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def metrics(self) -> Metrics:
        return self.record.metrics

    @property
    def folder(self) -> RunFolder:
        return RunFolder(self.id)

    def families(self) -> pl.DataFrame:
        """A row for each family, with its rates, their intervals and the baselines."""
        rows = []
        for name, family in self.metrics.families.items():
            fields = msgspec.to_builtins(family)
            for rate, (low, high) in fields.pop("intervals").items():
                fields[rate + "_low"], fields[rate + "_high"] = low, high
            rows.append({"family": name, **fields})
        return pl.json_normalize(rows, separator="_")

    def answers(self, repaired: bool = False) -> pl.DataFrame:
        """A row for each question. `answer` is null where the reply was unreadable."""
        rows = (
            (number, n, q.family, q.formula, q.text, q.label, q.supported, said.said(n), p, reply)
            for number, (case, said) in enumerate(self.folder.answered(repaired))
            for n, (q, p) in enumerate(zip(case.questions, said.probabilities, strict=True))
            for reply in [said.reply(n)]
        )
        schema = {"case": int, "question": int, "family": str, "formula": str, "text": str}
        schema |= {"label": bool, "supported": bool, "answer": bool, "probability": float}
        return pl.DataFrame(rows, schema | {"reply": str}, orient="row")

    def checks(self) -> pl.DataFrame:
        """A row for each check. `question` and `premises` are numbers in `answers()`."""
        rows = (
            (number, check.family, check.question, check.premises, said.consistent(check))
            for number, (case, said) in enumerate(self.folder.answered())
            for check in case.checks
        )
        schema = pl.Schema(
            {"case": int, "family": str, "question": int, "premises": list[int], "consistent": bool}
        )
        return pl.DataFrame(rows, schema, orient="row")

    def failures(self) -> pl.DataFrame:
        """A row for each check that is inconsistent, unreadable or answered wrongly."""
        rows = (
            (number, found.number, found.check.family, found.outcome, found.explanation, facts)
            for number, answered in enumerate(self.folder.answered())
            for found in findings(*answered)
            if found.outcome != "passed"
            for facts in ["\n".join(f"{atom.name}: {atom.text}" for atom in found.atoms)]
        )
        schema = {"case": int, "check": int}
        texts = dict.fromkeys(["family", "outcome", "explanation", "facts"], str)
        return pl.DataFrame(rows, {**schema, **texts}, orient="row")
