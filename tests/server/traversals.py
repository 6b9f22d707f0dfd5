"""Queries that a user runs on their own graph, whose nodes are `Person` or `Movie`."""

TRAVERSALS = {
    "nodes": "MATCH (n:Person|Movie) RETURN elementId(n), labels(n), properties(n)",
    "neighbors": (
        "MATCH (n:Person|Movie)-[r]-(x) "
        "RETURN elementId(n), elementId(r), type(r), properties(r), elementId(x)"
    ),
    "degrees": (
        "MATCH (n:Person|Movie) "
        "RETURN elementId(n), COUNT { (n)--() }, COUNT { (n)<--() }, COUNT { (n)-->() }"
    ),
    "variable length": (
        "MATCH (n:Person|Movie)-[*1..3]-(x) RETURN elementId(n), elementId(x), count(*)"
    ),
    "shortest paths": (
        "MATCH (a:Person|Movie), (b:Person|Movie) WHERE elementId(a) < elementId(b) "
        "MATCH path = allShortestPaths((a)-[*]-(b)) RETURN [n IN nodes(path) | elementId(n)]"
    ),
    "start without a label": (
        "MATCH (n:Person|Movie) MATCH ({name: coalesce(n.name, n.title)})--(x) "
        "RETURN elementId(n), elementId(x)"
    ),
}


def get_traversal_results(cypher):
    return {name: sorted(cypher(text), key=str) for name, text in TRAVERSALS.items()}
