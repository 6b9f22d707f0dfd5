"""Columns that change what a row asserts: each is either applied or rejected, for every reader."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import polars as pl

from kgload.errors import LfcError
from kgload.progress import note
from kgload.sources import qualifier_terms as terms
from kgload.sources.cells import normalize_spelling
from kgload.sources.options import ReadOptions
from kgload.sources.rows import Rows

# An unknown column with more distinct values holds names or text, not flags.
MAX_FLAG_VALUE_COUNT = 10
MAX_LISTED_TITLES = 20


class Selection(NamedTuple):
    """The requested columns of a file, divided by its qualifiers."""

    asserted: pl.DataFrame
    denied: pl.DataFrame | None = None  # False rows, with their `location` and `reason` (a title).


def evaluate_qualifiers(
    rows: Rows, options: ReadOptions, trust_labels: bool = False
) -> pl.DataFrame:
    """Apply the extra columns of `rows`, or raise `LfcError` for one that cannot be applied.

    Args:
        trust_labels: Whether a row's label settles its truth, so that only a negation, a
            withdrawal or another label can put it in doubt.

    Returns:
        For each row, `truth` (null if no column gives it), the title of the column that gives it
        (`truth_column`), and that of a column that withdraws the row (`excluded_by`).
    """
    return _Evaluator(rows, options, trust_labels).evaluate()


def partition_rows(rows: Rows, options: ReadOptions, is_removal: bool = False) -> Selection:
    """Separate the rows that hold from the false ones, and drop those that are withdrawn."""
    if not rows.extras and options.min_confidence is None:
        return Selection(rows.table)
    result = evaluate_qualifiers(rows, options)
    is_false = ~result["truth"].fill_null(True)
    reasons = result["excluded_by"].fill_null(result["truth_column"].set(~is_false, None))
    asserted = rows.table.filter(reasons.is_null())
    skipped = rows.table.with_columns(reason=reasons).with_row_index().drop_nulls("reason")
    if is_removal:
        for index, title in skipped.select("index", "reason").iter_rows():
            if terms.get_role(title) not in ("confidence", "weight"):
                raise LfcError(
                    f"{rows.get_location(index)}: the column '{title}' says that this row does not "
                    "hold, so it is not clear which rows to remove. To remove every listed triple, "
                    f"give --ignore-column '{title}'."
                )
    false_rows = skipped.filter(result["excluded_by"].gather(skipped["index"]).is_null())
    denied = false_rows.with_columns(location=rows.get_locations(false_rows["index"]))
    for title, count in skipped.group_by("reason", maintain_order=True).len().iter_rows():
        note(f"{rows.path}: leaving out {count:,} rows that do not hold, by the column '{title}'.")
    return Selection(asserted, denied if len(denied) else None)


def reject_conflicts(selections: Sequence[Selection]) -> None:
    """Raise `LfcError` for a false row that any of `selections` asserts."""
    denied = [selection.denied for selection in selections if selection.denied is not None]
    if not denied:
        return
    keys = [normalize_spelling(pl.col(name)) for name in selections[0].asserted.columns]
    asserted = pl.concat(selection.asserted.select(keys) for selection in selections)
    false_rows = pl.concat(denied).with_columns(keys)
    conflicts = false_rows.join(asserted, asserted.columns, "semi", maintain_order="left")
    scope = " of this or another file" if len(selections) > 1 else ""
    for location, title in conflicts.select("location", "reason").iter_rows():
        raise LfcError(
            f"{location}: the column '{title}' says that this row is false, and another "
            f"row{scope} states it as true. Remove one of them."
        )


def validate_ignored_columns(ignored_columns: Iterable[str], titles: Sequence[str]) -> None:
    """Reject a value of `--ignore-column` that names none of the extra columns' `titles`."""
    for ignored in ignored_columns:
        if not any(_is_named_by(title, ignored) for title in titles):
            listed = ", ".join(list(dict.fromkeys(titles))[:MAX_LISTED_TITLES]) or "none"
            raise LfcError(
                f"--ignore-column '{ignored}' matches no extra column of this source, which has: "
                f"{listed}."
            )


def drop_text_label(rows: Rows) -> Rows:
    """Drop a `label` column that has no truth value: beside an id, it is a display name."""
    extras = [
        column
        for column in rows.extras
        if terms.normalize_title(column.name) != "label"
        or _normalize_values(column).is_in(terms.FLAG_VALUES | terms.DENIAL_VALUES).any()
    ]
    return replace(rows, extras=extras)


def note_ignored_columns(path: Path, titles: list[str]) -> None:
    if titles:
        note(f"{path}: ignoring the columns {', '.join(titles[:MAX_LISTED_TITLES])}.")


class _Evaluator:
    def __init__(self, rows: Rows, options: ReadOptions, trust_labels: bool) -> None:
        self._rows = rows
        self._options = options
        self._trust_labels = trust_labels
        self._min_confidence = options.min_confidence
        self._truth = pl.repeat(None, len(rows.numbers), dtype=pl.Boolean, eager=True)
        self._truth_column = self._truth.cast(pl.String)
        self._excluded_by = self._truth.cast(pl.String)
        self._is_trusted = self._truth.fill_null(False)

    def evaluate(self) -> pl.DataFrame:
        by_role: dict[str, list[pl.Series]] = {}
        for column in self._rows.extras:
            role = "ignored" if self._is_ignored(column.name) else terms.get_role(column.name)
            by_role.setdefault(role, []).append(column)
        if self._min_confidence is not None and not {"confidence", "weight"} & by_role.keys():
            raise LfcError(f"{self._rows.path} has no confidence column for --min-confidence.")
        if self._min_confidence is not None and "confidence" not in by_role:
            by_role["confidence"] = by_role.pop("weight")
        # Labels come first, since the other checks depend on them.
        handlers: dict[str, Callable[[pl.Series], None]] = {
            "label": self._apply_label,
            "negation": self._apply_negation,
            "withdrawal": self._apply_withdrawal,
            "status": self._apply_status,
            "confidence": self._apply_confidence,
            "weight": self._validate_weight,
            "time": self._validate_time,
            "possible_denial": self._validate_possible_denial,
            "possible_status": self._validate_possible_status,
            "possible_label": partial(self._validate_unknown, has_numeric_flags=True),
            "unknown": self._validate_unknown,
        }
        for role, handle in handlers.items():
            for column in by_role.get(role, []):
                handle(_normalize_values(column))
        unused_roles = "ignored", "bookkeeping", "weight", "possible_label", "unknown"
        unused = (by_role.get(role, []) for role in unused_roles)
        note_ignored_columns(self._rows.path, [c.name for columns in unused for c in columns])
        return pl.DataFrame(
            {
                "truth": self._truth,
                "truth_column": self._truth_column,
                "excluded_by": self._excluded_by,
            }
        )

    def _is_ignored(self, title: str) -> bool:
        return any(_is_named_by(title, ignored) for ignored in self._options.ignore_column)

    def _apply_label(self, column: pl.Series) -> None:
        is_undecided = column.is_in(terms.UNDECIDED_VALUES)
        self._exclude(is_undecided, column.name)
        labels = self._parse_booleans(column.set(is_undecided, None), terms.LABEL_VALUES)
        self._set_truth(labels, column)
        if self._trust_labels:
            self._is_trusted |= labels.is_not_null()

    def _apply_negation(self, column: pl.Series) -> None:
        self._negate(self._parse_booleans(_drop_missing(column), terms.NEGATION_VALUES), column)

    def _apply_withdrawal(self, column: pl.Series) -> None:
        self._exclude(self._parse_booleans(_drop_missing(column), terms.BOOLEANS), column.name)

    def _apply_status(self, column: pl.Series) -> None:
        known = terms.AFFIRMED_STATUSES | terms.NEGATED_STATUSES | terms.WITHDRAWN_STATUSES
        self._validate_status(column, known)
        self._negate(column.is_in(terms.NEGATED_STATUSES), column)
        self._exclude(column.is_in(terms.WITHDRAWN_STATUSES), column.name)

    def _apply_confidence(self, column: pl.Series) -> None:
        values = self._parse_numbers(column)
        if self._min_confidence is not None:
            self._exclude(values < self._min_confidence, column.name)
            is_missing = values.is_null() & self._truth.fill_null(True)
            reason = "so --min-confidence cannot be applied"
            self._reject(is_missing, column, reason, "Fill in a number or remove the row. ")
        else:
            advice = self._get_threshold_advice()
            self._reject_untrusted(values != 1, column, "so it may not hold", advice)

    def _validate_weight(self, column: pl.Series) -> None:
        """A weight from 1 up is a count. A lower one is a confidence, or the sign of the edge."""
        advice = self._get_threshold_advice() if self._min_confidence is None else ""
        self._reject_untrusted(
            self._parse_numbers(column) < 1, column, "so it may not hold", advice
        )

    def _validate_time(self, column: pl.Series) -> None:
        advice = "Keep only the rows that hold now. "
        is_dated = _drop_missing(column).is_not_null()
        self._reject_untrusted(is_dated, column, "so it may hold only at some time", advice)

    def _validate_status(self, column: pl.Series, known: set[str]) -> None:
        is_relevant = ~self._is_trusted | column.is_in(terms.DENIAL_VALUES)
        is_unknown = ~_drop_missing(column).is_in(known)
        self._reject(is_unknown & is_relevant, column, "which may change its meaning")

    def _validate_possible_status(self, column: pl.Series) -> None:
        self._validate_status(column, terms.AFFIRMED_STATUSES)
        self._validate_unknown(column)

    def _validate_possible_denial(self, column: pl.Series) -> None:
        false_values = [text for text, value in terms.BOOLEANS.items() if not value]
        is_set = ~_drop_missing(column).is_in(false_values)
        self._reject(is_set, column, "which may negate or withdraw it")

    def _validate_unknown(self, column: pl.Series, has_numeric_flags: bool = False) -> None:
        """Reject a column of flags. 0, 1 and 2 are counts, unless `has_numeric_flags`."""
        distinct = _drop_missing(column).drop_nulls().unique()
        if len(distinct) > MAX_FLAG_VALUE_COUNT:
            return
        is_count = not (has_numeric_flags or distinct.cast(pl.Float64, strict=False).has_nulls())
        has_both_truths = {True, False} <= set(map(terms.LABEL_VALUES.get, distinct))
        is_flag = distinct.is_in(terms.FLAG_VALUES).all() or (has_both_truths and not is_count)
        advice = (
            "If it says whether a row is true, title it 'label' (or 'negated' for the reverse). "
        )
        is_suspect = column.is_in(terms.FLAG_VALUES if is_flag else terms.DENIAL_VALUES)
        self._reject_untrusted(is_suspect, column, "which may say whether it holds", advice)

    def _parse_booleans(self, column: pl.Series, meanings: dict[str, bool]) -> pl.Series:
        self._reject(~column.is_in(list(meanings)), column, "which is neither true nor false")
        return column.replace_strict(meanings, default=None, return_dtype=pl.Boolean)

    def _parse_numbers(self, column: pl.Series) -> pl.Series:
        # A decimal comma, except where it could separate thousands, as in 1,000.
        texts = column.str.replace(r"^(-?0),(\d+)$|^(-?\d+),(\d\d?)$", "${1}${3}.${2}${4}")
        values = texts.cast(pl.Float64, strict=False).fill_nan(None)
        is_invalid = values.is_null() & _drop_missing(column).is_not_null()
        self._reject_untrusted(is_invalid, column, "which is not a number such as 0.9")
        return values

    def _negate(self, is_negated: pl.Series, column: pl.Series) -> None:
        """A row that is not negated stays unlabeled, so `--facts` takes the graph's truth."""
        reason = "and another column labels it, so it is not clear what the label is about"
        self._reject(is_negated & self._truth.is_not_null(), column, reason)
        self._set_truth((~is_negated).set(~is_negated.fill_null(False), None), column)

    def _set_truth(self, values: pl.Series, column: pl.Series) -> None:
        for index in _get_indices(values != self._truth):
            reason = f"which contradicts the column '{self._truth_column[index]}'"
            raise self._make_error(index, column, reason, "Keep one of the two. ")
        is_new = values.is_not_null() & self._truth.is_null()
        self._truth_column = self._truth_column.set(is_new, column.name)
        self._truth = self._truth.fill_null(values)

    def _exclude(self, is_excluded: pl.Series, title: str) -> None:
        self._excluded_by = self._excluded_by.set(is_excluded.fill_null(False), title)

    def _reject(self, mask: pl.Series, column: pl.Series, reason: str, advice: str = "") -> None:
        """Raise for the first row in `mask`, unless that row is excluded anyway."""
        for index in _get_indices(mask & self._excluded_by.is_null()):
            raise self._make_error(index, column, reason, advice)

    def _reject_untrusted(
        self, mask: pl.Series, column: pl.Series, reason: str, advice: str = ""
    ) -> None:
        self._reject(mask & ~self._is_trusted, column, reason, advice)

    def _get_threshold_advice(self) -> str:
        if not self._options.is_configurable:
            return "Keep only the rows that you trust. "
        return "To keep the rows from a value up, give --min-confidence. "

    def _make_error(self, index: int, column: pl.Series, reason: str, advice: str) -> LfcError:
        option = f"give --ignore-column '{column.name}'"
        remedy = option if self._options.is_configurable else "remove it"
        value = "no value" if column[index] is None else f"'{column[index]:.80}'"
        return LfcError(
            f"{self._rows.get_location(index)}: the column '{column.name}' has {value} for this "
            f"row, {reason}. {advice}To read the rows without this column, {remedy}."
        )


def _is_named_by(title: str, name: str) -> bool:
    """Return whether `name` is `title`, or a key that `title` is nested in."""
    prefixes = accumulate(title.split("."), "{}.{}".format)
    return terms.normalize_title(name) in map(terms.normalize_title, prefixes)


def _get_indices(mask: pl.Series) -> Iterator[int]:
    return iter(mask.fill_null(False).arg_true())


def _normalize_values(column: pl.Series) -> pl.Series:
    return column.str.strip_chars().str.to_lowercase().replace("", None)


def _drop_missing(column: pl.Series) -> pl.Series:
    return column.set(column.is_in(terms.MISSING_VALUES).fill_null(False), None)
