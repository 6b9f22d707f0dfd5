// Puts a staged copy in sight and hides the one before it. Returns no row unless the copy is whole.
MATCH (staged:LfcHidden {label: $label})
CALL () { MATCH (entity:$($label)) RETURN count(entity) AS entities }
CALL () { MATCH (:$($label))-[triple]->() RETURN count(triple) AS triples }
WITH staged WHERE entities = $info.entities AND triples = $info.triples
MERGE (graph:LfcGraph {name: $info.name})
FOREACH (earlier IN [label IN [graph.label] WHERE label IS NOT NULL] |
  CREATE (:LfcHidden {graph: graph.name, label: earlier}))
SET graph += $info
DELETE staged
RETURN graph.label AS label
