"""FB15k from its files into a running Neo4j: `kgload import` beside the usual UNWIND loader."""

import neo4j
from harness import command, report, scratch_home, seconds
from usual_loader import load, running_server

from kgload.sources.catalogue import CATALOGUE

ROUNDS = 3


def usual_loader(driver: neo4j.Driver, label: str) -> None:
    load(driver, label, *CATALOGUE["fb15k"]()[:2])


def on_a_new_server(loader: str) -> float:
    """Its Java has compiled nothing yet, and its database has none of the relationship types."""
    with scratch_home(), running_server() as driver:
        if loader == "usual":
            return seconds(usual_loader, driver, "Usual")
        return seconds(command, "kgload import fb15k --store neo4j")


def compare(server: str, usual: list[float], ours: list[float]) -> None:
    ratio = report(f"{server}, usual loader", usual, "s") / report(f"{server}, kgload", ours, "s")
    print(f"kgload is {ratio:.2f} times as fast")


with scratch_home(), running_server() as driver:
    usual, ours = [], []
    # kgload goes first, so it pays for warming the server up.
    for n in range(ROUNDS):
        ours.append(seconds(command, f"kgload import fb15k --name g{n} --store neo4j"))
        usual.append(seconds(usual_loader, driver, f"Usual{n}"))
compare("running server", usual, ours)
compare("new server", [on_a_new_server("usual")], [on_a_new_server("kgload")])
