// Triples, as parallel lists of numbers. One with a property belongs to a user, and stays.
UNWIND range(0, size($relation) - 1) AS i
MATCH (subject:$($label) {number: $subject[i]})
CALL (subject, i) {
  MATCH (object:$($label) {number: $object[i]})
  WITH subject, object, i LIMIT 1
  MATCH (subject)-[edge]->(object) WHERE type(edge) = $types[$relation[i]] AND isEmpty(keys(edge))
  DELETE edge
}
