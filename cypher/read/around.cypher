// All triples at either end of some entities, as numbers. Some come twice.
UNWIND $numbers AS number
MATCH (:$($label) {number: number})-[edge]-(:$($label))
WITH edge, $relations[type(edge)] AS relation WHERE relation IS NOT NULL
RETURN startNode(edge).number AS subject, relation, endNode(edge).number AS object
