"""The values of --fail-under and --max-drop."""

from collections.abc import Collection, Sequence

from kgload.errors import LfcError
from lfc.results.comparison import RATES
from lfc.typecheck import convert_value

DEFAULT_METRIC = "joint"
SYNTAX = (
    "a fraction from 0 to 1, as in 0.9, not=0.95, accuracy=0.8 or not:consistency=0.95. "
    f"The metrics are {', '.join(RATES)}"
)

ThresholdValues = Sequence[str | float] | str | float


class Thresholds:
    """Parses values of the form `[FAMILY=|METRIC=|FAMILY:METRIC=]FRACTION`."""

    def __init__(self, option: str, values: ThresholdValues) -> None:
        self._option = option
        self._fractions: dict[tuple[str | None, str], float] = {}  # None is every family.
        self._bare_names: set[str] = set()
        converted = convert_value(option, values, ThresholdValues)
        for value in converted if isinstance(converted, list | tuple) else [converted]:
            self._add(str(value))

    def __bool__(self) -> bool:
        return bool(self._fractions)

    def get_fractions(self, family: str) -> dict[str, float]:
        """Return the threshold of each metric. One that names `family` overrides a common one."""
        return {
            metric: self._fractions[scope, metric]
            for scope in (None, family)
            for metric in RATES
            if (scope, metric) in self._fractions
        }

    def validate_families(self, families: Collection[str]) -> None:
        """Reject a threshold for a family that is not in `families`, since it could never fail."""
        for family, _ in self._fractions:
            if family is not None and family not in families:
                raise LfcError(
                    f"{self._option} names '{family}', but the run asks {', '.join(families)}. "
                    f"The metrics are {', '.join(RATES)}."
                )
        for name in RATES:
            if name in self._bare_names and name in families:
                raise LfcError(
                    f"In {self._option}, '{name}' is both a metric and a family. "
                    "Write FAMILY:METRIC=FRACTION."
                )

    def _add(self, text: str) -> None:
        syntax_error = LfcError(f"{self._option} cannot be '{text}'. It takes {SYNTAX}.")
        target, separator, number = text.rpartition("=")
        try:
            fraction = float(number)
        except ValueError:
            raise syntax_error from None
        key: tuple[str | None, str]
        match [name.strip() for name in target.split(":")] if separator else []:
            case []:
                key = None, DEFAULT_METRIC
            case [name] if name:
                key = (None, name) if name in RATES else (name, DEFAULT_METRIC)
                self._bare_names.add(name)
            case [family, metric] if family and metric in RATES:
                key = family, metric
            case _:
                raise syntax_error
        if not 0 <= fraction <= 1:
            raise syntax_error
        if key in self._fractions:
            raise LfcError(f"{self._option} has two values for '{target or DEFAULT_METRIC}'.")
        self._fractions[key] = fraction
