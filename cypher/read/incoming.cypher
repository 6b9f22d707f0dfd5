// Each entity's incoming edges, as relation * 2^32 + other end. A hub gives its stored sample.
// The label keeps annotations out; $relations, from type to number, keeps out what users added.
UNWIND $numbers AS number
MATCH (entity:$($label) {number: number})
CALL (entity) {
  WITH entity WHERE entity.incomingSample IS NULL
  MATCH (entity)<-[edge]-(other:$($label))
  RETURN collect($relations[type(edge)] * 4294967296 + other.number) AS edges
}
RETURN number, coalesce(entity.incomingSample, edges) AS edges
