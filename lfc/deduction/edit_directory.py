"""Selects the output directory of `lfc edit` by the user's inputs, not by what they entail.

A later release may derive other consequences from the same edits, and must still resume.
"""

from contextlib import suppress
from pathlib import Path

from kgload.errors import LfcError
from kgload.files import home
from kgload.stores.info import GraphInfo
from lfc.deduction.claims import Claims
from lfc.deduction.folder import NAME, ClosureFolder, Record, read_closure
from lfc.deduction.pupil import Pupil
from lfc.models.digest import digest
from lfc.settings import EditSettings

LEGACY_KEY = "edits or rules"  # In release 0.6.0, a digest of the derived claims.
LEGACY_LENGTHS = 6, 90, 12, 16  # Of its recipe, and part of its directories' names.
RULE_OPTIONS = "mine", "confidence", "hops", "paths"


def open_edit_directory(
    output_directory: Path | None,
    graph: GraphInfo,
    claims: Claims,
    settings: EditSettings,
    pupil: Pupil,
    rules_digest: str,
    wording: object,
) -> ClosureFolder:
    """Return `output_directory`, or by default the directory in `LFC_HOME` for these inputs.

    Args:
        claims: The edits, which are the trusted claims, with their consequences.
        rules_digest: A digest of the rules in the file `settings.rules`.
        wording: The relation templates in the file `settings.wording`.
    """
    graph_setup = {"graph": graph.name, "version": graph.version}
    setup = graph_setup | {name: getattr(settings, name) for name in RULE_OPTIONS}
    setup |= {"edits": digest(_get_edits(claims)), "rules": rules_digest}
    setup |= {"seed": pupil.training.seed}
    training_key = settings.recipe, LEGACY_LENGTHS, settings.probes, wording, pupil.key()
    root = home() / "closures"
    for path in [output_directory / NAME] if output_directory else root.glob(f"*/{NAME}"):
        with suppress(LfcError, FileNotFoundError):  # ClosureFolder reports those that matter.
            record = read_closure(path)
            if (
                (output_directory or path.parent.name == digest(record.setup, training_key)[:12])
                and graph_setup.items() <= record.setup.items()
                and _is_same_legacy_edit(record, claims, settings)
            ):
                return ClosureFolder(path.parent, record.setup)
    return ClosureFolder(output_directory or root / digest(setup, training_key)[:12], setup)


def _get_edits(claims: Claims) -> list[tuple[str, bool]]:
    return sorted((c.text, c.trusted) for c in claims.claims if c.trusted is not None)


def _is_same_legacy_edit(record: Record, claims: Claims, settings: EditSettings) -> bool:
    """Release 0.6.0 did not record the rule options, so they must be the defaults, unless they
    give the same consequences.
    """
    if LEGACY_KEY not in record.setup or _get_edits(record.graph) != _get_edits(claims):
        return False
    stored_verdicts, verdicts = (
        {(claim.text, claim.verdict) for claim in graph.claims} for graph in (record.graph, claims)
    )
    defaults = EditSettings()
    return stored_verdicts == verdicts or all(
        getattr(settings, name) == getattr(defaults, name) for name in ("rules", *RULE_OPTIONS)
    )
