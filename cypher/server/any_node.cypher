// A row unless the database has no node at all.
MATCH (node)
WITH count(node) AS nodes WHERE nodes > 0
RETURN nodes
