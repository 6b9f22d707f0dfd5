// The other ends of at most $limit of an entity's edges of these types. A hub is not sampled.
MATCH (entity:$($label) {number: $number})
CALL (entity) {
  WITH entity WHERE $outgoing
  MATCH (entity)-[edge]->(other:$($label)) WHERE type(edge) IN $types
  RETURN other
  UNION ALL
  WITH entity WHERE NOT $outgoing
  MATCH (entity)<-[edge]-(other:$($label)) WHERE type(edge) IN $types
  RETURN other
}
WITH other LIMIT $limit
RETURN collect(other.number) AS numbers
