"""Claims in running text, and the passages to check them against."""

from pathlib import Path
from typing import NamedTuple

from kgload.errors import LfcError
from kgload.progress import note
from kgload.sources.files import ending
from kgload.sources.qualifier_terms import NEGATION_VALUES
from kgload.sources.titles import Columns
from kgload.sources.user_records import Record, is_json, read_lines, read_records, read_text_records

CLAIM: Columns = {
    "claim": {"claim", "statement", "sentence"},
    "label": {"label", "gold_label", "truth", "is_true", "verdict"},
}
EXTRAS: Columns = {"evidence": {"evidence", "context"}, "negation": {"negation", "negated"}}
PASSAGE: Columns = {"text": {"text", "passage", "content", "evidence"}}


class Claim(NamedTuple):
    text: str
    label: bool
    evidence: list[str] | None
    negation: str | None
    place: str


def read_claims(path: Path) -> list[Claim]:
    records = read_records(path, CLAIM, EXTRAS, trust_labels=True)
    decided = [record for record in records if not record.excluded_by]
    if not decided:
        raise LfcError(f"{path} has no claim that is labelled true or false.")
    if left_out := len(records) - len(decided):
        note(f"{path}: leaving out {left_out:,} claims that are withdrawn or NOT ENOUGH INFO.")
    return list(map(_claim, decided))


def _claim(record: Record) -> Claim:
    text, label = record.text("claim"), record.label()
    if label is None:
        raise LfcError(f"{record.place}: the label is missing.")
    return Claim(text, label, record.lines("evidence") or None, _get_negation(record), record.place)


def _get_negation(record: Record) -> str | None:
    if not record.has("negation"):
        return None
    value = str(record.fields["negation"]).strip()
    if value.lower() in NEGATION_VALUES:
        raise LfcError(
            f"{record.place}: the column 'negation' or 'negated' has '{value}', and must have the "
            "negated claim as a sentence. Label each claim as written, and remove that column."
        )
    return record.text("negation")


def read_corpus(path: Path) -> list[str]:
    """Distinct passages: a text file's lines, or the `text` of JSON Lines or of a table."""
    if not (is_json(path) or ending(path) in (".csv", ".tsv")):
        return list(dict.fromkeys(line for _, line in read_lines(path)))
    records = read_text_records(path, PASSAGE)
    texts = (record.lines("text") or [record.text("text")] for record in records)
    return list(dict.fromkeys(line for lines in texts for line in lines))
