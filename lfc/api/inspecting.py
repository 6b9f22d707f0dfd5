"""The API of saved runs. A `run` is an id, a run's folder or its archive; None is the latest."""

from pathlib import Path
from typing import Any

from kgload.errors import LfcError, require
from kgload.files import validate_output_path
from kgload.library import open_store, stores_in_use
from lfc import output_kinds
from lfc.api.annotating import as_neo4j, require_graph
from lfc.api.validation import validate_output_directory
from lfc.results import comparison
from lfc.results import repair as repairing
from lfc.results.comparison import Comparison
from lfc.results.result import Result
from lfc.results.runs import finished_runs
from lfc.results.shelf import find_run, in_order, partner_of, saved_runs, write_archive
from lfc.results.summary import listed
from lfc.results.tables import write_frame
from lfc.settings import File, RunTable, StoreName
from lfc.typecheck import validate_arguments

EXPORTS = ".zip", ".csv", ".jsonl", ".parquet"


@validate_arguments
def load(run: File | None = None) -> Result:
    """A saved run."""
    return Result(find_run(run).record())


@validate_arguments
def runs(store: StoreName = "local") -> list[dict[str, Any]]:
    """The saved runs, or those that are annotated in Neo4j, with the latest first."""
    if store == "local":
        return list(map(listed, saved_runs()))
    with open_store(store) as opened:
        return [fields for (fields,) in as_neo4j(opened).database.read("annotate/runs")]


@validate_arguments
def repair(run: File | None = None) -> repairing.Repair:
    """The most probable consistent answers to a run."""
    return repairing.repair(find_run(run))


@validate_arguments
def compare(before: File | None = None, after: File | None = None) -> Comparison:
    """Paired differences. By default of the two latest runs, the one with no adapter first."""
    if before is None and after is None:
        require({"There are not yet two runs to compare": len(latest := finished_runs()[:2]) == 2})
        return comparison.compare(*in_order(*reversed(latest)))
    require({"Give two runs, or none for the two latest": before and after})
    return comparison.compare(find_run(before), find_run(after))


@validate_arguments
def report(path: File, run: File | None = None, *, before: File | None = None) -> None:
    """Write one HTML file. A run of the same model with or without an adapter is set beside it."""
    from lfc.reporting.page import write_report

    require({f"Name the report {Path(path).stem}.html": Path(path).suffix in (".html", ".htm")})
    validate_output_path(Path(path), output_kinds.REPORT, [run, before])
    folder = find_run(run)
    if before is not None:
        write_report(Path(path), folder, (find_run(before), folder))
    else:
        partner = partner_of(folder)
        write_report(Path(path), folder, in_order(partner, folder) if partner else None)


@validate_arguments
def annotate(run: File | None = None) -> Result:
    """Write a run into Neo4j, unless it is there. The result has its link to Browser."""
    from lfc.annotations.browser import browser_link
    from lfc.annotations.runs import annotate

    record = (folder := find_run(run)).record()
    with open_store("neo4j") as store:
        require_graph(store, record.origins)
        annotate(neo4j := as_neo4j(store), folder)
        return Result(record, browser_link(neo4j.database.address, record.id))


@validate_arguments
def browser_files(folder: File) -> list[Path]:
    """Write the queries as favourites, and the style sheet, for Neo4j Browser."""
    from lfc.annotations.browser import write_browser_files

    validate_output_directory(folder)
    return write_browser_files(Path(folder))


@validate_arguments
def export_run(path: File, run: File | None = None, table: RunTable | None = None) -> None:
    """Write a whole run as .zip, or a table (by default `answers`) as .csv, .jsonl or .parquet."""
    path = Path(path)
    whole = path.suffix == ".zip"
    require(
        {
            f"End the name {path} in one of {', '.join(EXPORTS)}": path.suffix in EXPORTS,
            "A .zip file has the whole run, so leave out --table": not (whole and table),
        }
    )
    validate_output_path(path, output_kinds.RUN_ARCHIVE if whole else output_kinds.RUN_TABLE, [run])
    result = load(run)
    tables = {"answers": result.answers, "failures": result.failures, "families": result.families}
    if whole:
        write_archive(result.folder, path)
    else:
        write_frame(tables[table or "answers"](), path)


@validate_arguments
def remove_run(run: str, store: StoreName | None = None) -> list[str]:
    """Remove a run's folder and its annotations, or only those of one store. Gives the stores."""
    stores, saved = [store] if store else stores_in_use(), {f.id: f for f in finished_runs()}
    require({"Give the run to remove by its id": run in saved or not Path(run).exists()})
    ending = [id for id in saved if id.endswith(f"-{run}")]
    id, removed = ending[0] if len(ending) == 1 else run, []
    if "neo4j" in stores:  # First, so that nothing is lost if the server does not answer.
        from lfc.annotations.runs import remove

        with open_store("neo4j") as opened:
            removed += ["neo4j"] * remove(as_neo4j(opened), id)
    if "local" in stores and id in saved:
        saved[id].remove()
        removed.append("local")
    if not removed:
        raise LfcError(f"There is no run '{id}' in the {' or the '.join(stores)} store.")
    return removed
