// Whether any triple reads like each [subject, relation, object] of names.
// $types maps a relation's name to the relationship types that bear it.
UNWIND $lines AS line
CALL (line) {
  MATCH (subject:$($label) {name: line[0]})
  WITH subject, COLLECT { MATCH (object:$($label) {name: line[2]}) RETURN object } AS objects
  UNWIND objects AS object
  MATCH (subject)-[edge]->(object) WHERE type(edge) IN $types[line[1]]
  RETURN count(edge) > 0 AS held
}
RETURN collect(held) AS held
