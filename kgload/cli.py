"""The `kgload` command. Each command imports what it needs, so that --help is quick."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kgload.commands import DEFAULT_ENCODER, STORES, Commands, json_option, show, table

if TYPE_CHECKING:
    from kgload.changes.rules import RuleListing
    from kgload.rules.rule import Rule
    from kgload.sources.options import ReadOptions
    from kgload.stores.info import GraphInfo

FILE = click.Path(path_type=Path)
JSON_FIELDS = (
    *("format", "name", "version", "entities", "relations", "triples", "imported", "label"),
    *("vacant", "typed", "attachment", "source"),
)
MAX_RULES_SHOWN = 20  # Of each origin, where a command summarizes them.
store_option = click.option("--store", type=STORES, help="One store alone.  [default: both]")
READ_OPTIONS = [
    click.option("--names", type=FILE, help="A table of ids and their names."),
    click.option("--types", type=FILE, help="A table of entities' ids and their types."),
    click.option("--columns", help="Those of subject, relation, object: by title, or as in 1,3,2."),
    click.option("--header/--no-header", default=None, help="Whether a table has one, if unclear."),
    click.option("--skip", type=click.IntRange(0, 10**9), default=0, help="Lines above a table."),
    click.option("--delimiter", help="A character, or the word tab.  [default: worked out]"),
    click.option("--encoding", default="utf-8", show_default=True, help="Of a table of triples."),
    click.option("--language", default="en", show_default=True, help="Of the labels of RDF."),
    click.option("--without", multiple=True, help="The id of a relation to leave out. Repeatable."),
    click.option("--ignore-column", multiple=True, help="One that qualifies rows. Repeatable."),
    click.option("--min-confidence", type=float, help="Keep rows with at least this confidence."),
]


def read_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(READ_OPTIONS):
        command = option(command)
    return command


@click.group(cls=Commands)
@click.version_option(package_name="lfc")
def main() -> None:
    """Load knowledge graphs into Neo4j and the local store."""


@main.command("import")
@click.argument("source")
@click.option("--name", help="What to call the graph.  [default: after SOURCE]")
@read_options
@click.option("--hierarchy", type=FILE, help="A table of relations and their parents.")
@click.option("--replace", is_flag=True, help="Even a graph with another source, or with changes.")
@click.option("--sample", type=click.IntRange(1), help="Keep this many triples, by whole subjects.")
@store_option
@json_option
def import_(
    source: str, name: str | None, replace: bool, store: str | None, as_json: bool, **chosen: Any
) -> None:
    """Load a graph, or update it from the source that it came from.

    SOURCE is a file of triples (TSV, CSV, JSON Lines, Parquet, N-Triples or Turtle), a folder of
    them, or one of fb15k, fb15k-237, nell, nell-995, codex-s, codex-m, codex-l, wikikg90mv2 and
    example.
    """
    from kgload.library import import_graph

    stores = [store] if store else ["neo4j", "local"]
    info, changed = import_graph(source, name, _options(chosen), stores, replace)
    outcome = f"Imported into {' and '.join(changed)}" if changed else "Already imported"
    show(as_json, _fields(info) | {"changed": changed}, f"{outcome}: {_describe(info)}.")


@main.command()
@click.argument("name")
@click.option("--label", multiple=True, help="Of the nodes to use. Repeatable.  [default: all]")
@click.option("--relation", multiple=True, help="A relationship type. Repeatable.  [default: all]")
@click.option(
    "--name-property",
    multiple=True,
    default=["name", "title", "label", "Name", "Title"],
    show_default=True,
    help="A node's name is the first of these that it has. Repeatable.",
)
@click.option("--id-property", help="[default: id, else the name, whichever tells nodes apart]")
@click.option("--replace", is_flag=True, help="Even if NAME is attached to other data.")
@json_option
def attach(name: str, replace: bool, as_json: bool, **chosen: Any) -> None:
    """Use a graph that is in your Neo4j already, without changing it or copying it there."""
    from kgload.library import attach_graph
    from kgload.stores.info import Attachment

    attachment = Attachment(
        labels=list(chosen["label"]),
        relations=list(chosen["relation"]),
        name_properties=list(chosen["name_property"]),
        id_property=chosen["id_property"] or "id",
        ids="property" if chosen["id_property"] else None,
    )
    info = attach_graph(name, attachment, replace)
    show(as_json, _fields(info), f"Attached {_describe(info)}.")


@main.command()
@click.argument("name")
@click.argument("source")
@read_options
@store_option
@json_option
def add(**given: Any) -> None:
    """Add the triples of SOURCE to a graph, and keep its embeddings in step."""
    _change("Added", "were there already", removing=False, **given)


@main.command()
@click.argument("name")
@click.argument("source")
@read_options
@store_option
@json_option
def remove(**given: Any) -> None:
    """Remove the triples of SOURCE from a graph, and keep its embeddings in step."""
    _change("Removed", "were not there, going by their ids", removing=True, **given)


@main.command("list")
@store_option
@json_option
def list_(store: str | None, as_json: bool) -> None:
    """List the graphs in each store."""
    from kgload.library import list_graphs

    copies = list_graphs(_stores(store))
    text = _table(copies) if copies else "No graphs yet. Try `kgload import example`."
    show(as_json, [_fields(info) | {"store": store} for store, info in copies], text)


@main.command()
@click.argument("name")
@store_option
@json_option
def info(name: str, store: str | None, as_json: bool) -> None:
    """Show a graph's size, version and source, and the rules in force."""
    from kgload.changes.rules import list_rules
    from kgload.library import find_graph

    copies = find_graph(name, _stores(store))
    newest_store, newest = copies[0]
    listing = list_rules(copies)
    by_store = {store: _fields(info) for store, info in copies}
    text = _table(copies)
    if any(info.version != newest.version for _, info in copies):
        text += f"\n\nThe copies differ. The following is of the newer, in {newest_store}."
    if newest.source:
        text += f"\n\nSource: {newest.source}"
    text += f"\n\n{_format_rules(name, listing, MAX_RULES_SHOWN)}"
    if "neo4j" in by_store:
        text += f"\n\nIn Neo4j: MATCH (e:{by_store['neo4j']['label']}) RETURN e LIMIT 25"
    show(as_json, _fields(newest) | {"stores": by_store} | _serialize_rules(listing), text)


@main.command()
@click.argument("name")
@click.argument("file", required=False, type=FILE)
@click.option("--clear", is_flag=True, help="First remove every rule that is declared.")
@store_option
@json_option
def rules(name: str, file: Path | None, clear: bool, store: str | None, as_json: bool) -> None:
    """Declare the rules in FILE for a graph, or show all the rules in force.

    FILE is a table or JSON Lines with the columns rule, relation, then, gives and confidence.
    """
    from kgload.changes.rules import declare_rules, list_rules
    from kgload.library import find_graph

    is_update = file is not None or clear
    changed = declare_rules(name, file, _stores(store), clear) if is_update else []
    listing = list_rules(find_graph(name, _stores(store)))
    text = _format_rules(name, listing, MAX_RULES_SHOWN if is_update else None)
    if is_update:
        outcome = f"Updated the rules in {' and '.join(changed)}" if changed else "No rule changed"
        text = f"{outcome}.\n\n{text}"
    show(as_json, {"name": name, "changed": changed} | _serialize_rules(listing), text)


@main.command()
@click.argument("name")
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path))
@store_option
@json_option
def export(name: str, output: Path, store: str | None, as_json: bool) -> None:
    """Write a graph as .jsonl or .parquet, with its names and the like in files beside it."""
    from kgload.library import export_graph

    info, files = export_graph(name, output, _stores(store))
    text = f"Wrote {info.triples:,} triples to {', '.join(map(str, files))}."
    show(as_json, _fields(info) | {"files": list(map(str, files))}, text)


@main.command()
@click.argument("name")
@click.option("--model", help=f"[default: the one used before, else {DEFAULT_ENCODER}]")
@store_option
@json_option
def embed(name: str, model: str | None, store: str | None, as_json: bool) -> None:
    """Fill a graph's vector index. It resumes, and embeds only what has changed."""
    from kgload.library import embed_graph

    done = embed_graph(name, _stores(store), model)
    text = f"{name} has {done.lines:,} lines in its index; {done.model} embedded {done.embedded:,}."
    show(as_json, done._asdict(), text)


@main.command()
@click.argument("name")
@store_option
@json_option
def drop(name: str, store: str | None, as_json: bool) -> None:
    """Remove a graph, its embeddings and its annotations. The files of its runs stay."""
    from kgload.library import drop_graph

    stores = drop_graph(name, store)
    show(as_json, {"name": name, "dropped": stores}, f"Dropped {name} from {' and '.join(stores)}.")


@main.group()
def server() -> None:
    """Control the managed Neo4j server, which is used when NEO4J_URI is not set."""


@server.command()
@json_option
def start(as_json: bool) -> None:
    """Start the server, installing it on first use."""
    from kgload.server.managed import ManagedServer

    managed = ManagedServer()
    managed.start()
    data = {"running": True, "uri": managed.uri, "browser": managed.browser}
    show(as_json, data, f"Neo4j is running at {managed.uri}. `kgload server status` has the login.")


@server.command()
@json_option
def stop(as_json: bool) -> None:
    """Stop the server. Its graphs stay."""
    from kgload.server.managed import ManagedServer

    stopped = ManagedServer().stop()
    show(as_json, {"running": False}, "Neo4j has stopped." if stopped else "Neo4j is not running.")


@server.command()
@json_option
def status(as_json: bool) -> None:
    """Show the server's addresses and login."""
    from kgload.server.managed import USERNAME, ManagedServer

    managed = ManagedServer()
    running, login = managed.running, {}
    if running:
        login = {"uri": managed.uri, "username": USERNAME, "password": managed.password}
        login["browser"] = managed.browser
    stopped = "Neo4j is not running. `kgload server start` starts it."
    show(as_json, {"running": running} | login, table(list(login.items())) if running else stopped)


def _change(
    verb: str,
    why_not: str,
    removing: bool,
    name: str,
    source: str,
    store: str | None,
    as_json: bool,
    **chosen: Any,
) -> None:
    from kgload.changes.apply import change_graph

    info, given, count, changed = change_graph(
        name, source, _stores(store), _options(chosen), removing
    )
    others = f"; {given - count:,} {why_not}" if count < given else ""
    text = f"{verb} {count:,} of {given:,} triples{others}. Now: {_describe(info)}."
    show(as_json, _fields(info) | {verb.lower(): count, "changed": changed}, text)


def _options(chosen: dict[str, Any]) -> ReadOptions:
    from kgload.sources.options import ReadOptions

    columns = chosen["columns"].split(",") if chosen["columns"] else []
    chosen["columns"] = [column.strip() for column in columns]
    chosen["delimiter"] = "\t" if chosen["delimiter"] in ("tab", r"\t") else chosen["delimiter"]
    return ReadOptions(**chosen)


def _stores(chosen: str | None) -> list[str]:
    from kgload.library import stores_in_use

    return [chosen] if chosen else stores_in_use()


def _fields(info: GraphInfo) -> dict[str, object]:
    return {field: getattr(info, field) for field in JSON_FIELDS}


def _serialize_rules(listing: RuleListing) -> dict[str, object]:
    def serialize(rule: Rule, is_declared: bool) -> dict[str, object]:
        return rule._asdict() | {"text": rule.text, "declared": is_declared}

    in_force = [serialize(rule, True) for rule in listing.declared]
    in_force += [serialize(rule, False) for rule in listing.mined]
    return {"rules": in_force, "turned_off_rules": [serialize(r, True) for r in listing.turned_off]}


def _format_rules(name: str, listing: RuleListing, limit: int | None) -> str:
    sections = {"Declared rules": listing.declared, "Mined rules": listing.mined}
    if listing.turned_off:
        sections["Rules turned off"] = listing.turned_off
    lines = []
    for title, section in sections.items():
        lines.append(f"{title} ({len(section):,}):" if section else f"{title}: none")
        lines += [f"  {rule.confidence:.2f}  {rule.text}" for rule in section[:limit]]
        if limit and len(section) > limit:
            lines.append(f"  ...and {len(section) - limit:,} more: see `kgload rules {name}`")
    return "\n".join(lines)


def _describe(info: GraphInfo) -> str:
    return (
        f"{info.name}, with {info.triples:,} triples, {info.entities:,} entities and "
        f"{info.relations:,} relations"
    )


def _table(copies: list[tuple[str, GraphInfo]]) -> str:
    rows = [
        [
            i.name,
            "attached" if i.attachment else store,
            f"{i.triples:,}",
            f"{i.entities:,}",
            f"{i.relations:,}",
            i.version,
        ]
        for store, i in copies
    ]
    return table(
        [["graph", "store", "triples", "entities", "relations", "version"], *rows], (2, 3, 4)
    )
