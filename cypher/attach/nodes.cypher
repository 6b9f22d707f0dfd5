// A user's nodes, each with its outgoing relationships as parallel lists. Empty $labels or $types
// choose all. With $only, just the entities that may have one of those ids, and no relationships.
MATCH (node)
WHERE (isEmpty($labels) OR any(label IN labels(node) WHERE label IN $labels))
  AND none(label IN labels(node) WHERE label IN $ours)
WITH node, elementId(node) AS element, trim(toStringOrNull(node[$id])) AS id,
     head([text IN [key IN $names | trim(toStringOrNull(node[key]))] WHERE text <> '']) AS name
WHERE $only IS NULL OR (element IN $only OR id IN $only OR name IN $only) AND EXISTS {
  MATCH (node)-[edge]-(other)
  WHERE (isEmpty($types) OR type(edge) IN $types)
    AND (isEmpty($labels) OR any(label IN labels(other) WHERE label IN $labels))
    AND none(label IN labels(other) WHERE label IN $ours)
}
CALL (node) {
  WITH node WHERE $only IS NULL
  MATCH (node)-[edge]->(other) WHERE isEmpty($types) OR type(edge) IN $types
  RETURN collect(type(edge)) AS types, collect(elementId(other)) AS others
}
RETURN element, id, name, labels(node) AS labels, types, others
