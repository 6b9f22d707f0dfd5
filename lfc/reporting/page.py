"""The page: its tables and charts are written here, and its list of failures by its script."""

import base64
import hashlib
from pathlib import Path

import jinja2
import msgspec
from markupsafe import Markup

from kgload.files import replacing
from kgload.progress import shown
from lfc.reporting.failures import Failures
from lfc.results.calibration import Calibration
from lfc.results.comparison import compare
from lfc.results.findings import findings
from lfc.results.runs import Run, RunFolder
from lfc.results.summary import caveats, provenance
from lfc.results.trouble import KINDS, Trouble

HERE = Path(__file__).parent
WORST = 10


def write_report(path: Path, folder: RunFolder, pair: tuple[RunFolder, RunFolder] | None) -> None:
    """`pair` has the runs before and after, of which `folder` is one."""
    with replacing(path) as file:
        file.write(_page(folder, pair).encode())


def _page(folder: RunFolder, pair: tuple[RunFolder, RunFolder] | None) -> str:
    run, comparison = folder.record(), compare(*pair) if pair else None
    is_after = bool(pair and pair[1].id == folder.id)
    other = pair[not is_after] if pair else None
    failures, trouble = Failures(other), Trouble()
    calibrations = {"This run": (calibration := Calibration())}
    for number, (case, answers) in enumerate(
        shown(folder.answered(), "Reading", run.metrics.cases)
    ):
        failures.add(number, found := findings(case, answers))
        trouble.add(found)
        calibration.add(case, answers)
    if other:
        calibrations["Before" if is_after else "After"] = theirs = Calibration()
        for answered in other.answered():
            theirs.add(*answered)
    script = (HERE / "report.js").read_text(encoding="utf-8")
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.filters |= {"count": "{:,}".format, "share": "{:.3f}".format}
    return templates.get_template("report.html").render(
        run=run,
        caveats=caveats(run),
        provenance=provenance(run),
        comparison=comparison,
        is_after=is_after,
        calibrations={name: some for name, some in calibrations.items() if some.answers},
        worst={kind: trouble.worst(kind, WORST) for kind in KINDS},
        failures=failures,
        data=_embedded({"pool": failures.pool, "cases": failures.cases, "prompts": _prompts(run)}),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _prompts(run: Run) -> dict[str, str]:
    frame, prompt = run.model.frame, run.model.prompt
    return {
        "withContext": frame.replace("{prompt}", prompt.template),
        "withoutContext": frame.replace("{prompt}", prompt.without_context or prompt.template),
    }


def _embedded(data: object) -> Markup:
    """With no `<` in it, nothing can close its element."""
    return Markup(msgspec.json.encode(data).decode().replace("<", "\\u003c"))
