"""Runs in Neo4j. Annotations point at imported entities, and never at a user's own nodes."""

from itertools import batched

from kgload.attached import require_same_database
from kgload.errors import require_format
from kgload.progress import shown
from kgload.stores.info import GraphInfo
from kgload.stores.local import LocalStore
from kgload.stores.neo4j.database import Database
from kgload.stores.neo4j.store import Neo4jStore
from kgload.stores.neo4j.theirs import elements_of
from lfc.annotations.nodes import FORMAT, case_nodes, fact_node, run_node, tally_nodes
from lfc.results.findings import findings
from lfc.results.runs import RunFolder
from lfc.results.trouble import Trouble

CASES_A_BATCH = 200
LINKS_A_BATCH = 10_000


def annotate(store: Neo4jStore, folder: RunFolder) -> None:
    """The run's own node is written last, and every view starts there: none sees half a run."""
    run, database = folder.record(), store.database
    graph = run.origins[0].graph
    # Under the lock, no import can move the entities while they are being linked.
    with store.lock(graph):
        info = LocalStore().attached().get(graph) or store.info(graph)
        ((format, begun),) = database.read("annotate/state", run=run.id)
        require_format(format or FORMAT, FORMAT, f"In Neo4j, the run {run.id}")
        if begun and not format:
            _erase(store, begun, run.id)
        if format != FORMAT:
            trouble = _write_cases(database, info, folder, in_place=bool(format))
            tallies = tally_nodes(trouble, is_attached=bool(info.attachment))
            database.run("annotate/run", run=run_node(run), tallies=tallies)
        if info.attachment:
            _update_element_ids(database, graph)
        database.run("annotate/rejections", run=run.id)


def remove(store: Neo4jStore, run: str) -> bool:
    """Whether anything of it was there. If not, nothing is written."""
    ((_, graph),) = store.database.read("annotate/state", run=run)
    if graph:
        with store.lock(graph):
            _erase(store, graph, run)
    return bool(graph)


def _erase(store: Neo4jStore, graph: str, run: str) -> None:
    store.database.run("annotate/hide", run=run)
    store.database.run("annotate/rejections", run=run)
    store.sweep_run(graph, run)


def _write_cases(database: Database, info: GraphInfo, folder: RunFolder, in_place: bool) -> Trouble:
    graph, trouble = info.name, Trouble()
    answered = shown(folder.answered(), "Annotating the graph", folder.record().metrics.cases)
    for batch in batched(enumerate(answered), CASES_A_BATCH):
        cases = []
        for number, (case, answers) in batch:
            trouble.add(found := findings(case, answers))
            cases.append(case_nodes(graph, number, found))
        if in_place:
            database.run("annotate/upgrade", run=folder.id, first=batch[0][0], cases=cases)
            continue
        facts = [fact_node(graph, atom) for _, (case, _) in batch for atom in case.atoms]
        database.run("annotate/facts", info.label, graph=graph, facts=facts)
        database.run("annotate/cases", graph=graph, run=folder.id, cases=cases)
    return trouble


def _update_element_ids(database: Database, graph: str) -> None:
    """Of all facts at once: with no index of ours, finding the nodes takes a full scan."""
    facts = database.read("annotate/fact_ends", graph=graph)
    attachment = require_same_database(graph, database)
    element_ids = elements_of(database, attachment, list({id for _, ids, _ in facts for id in ids}))
    outdated = (
        {"key": key, "elements": current}
        for key, ids, recorded in facts
        if (current := list(map(element_ids.get, ids))) != recorded
    )
    for batch in batched(outdated, LINKS_A_BATCH):
        database.run("annotate/fact_elements", facts=batch)
