// Claims of a closure. None is linked to an entity: they stay apart from the graph's facts.
MATCH (closure:LfcClosure) WHERE elementId(closure) = $closure
UNWIND $claims AS fields
CREATE (closure)-[:HAS_CLAIM]->(claim:LfcClaim)
SET claim = fields, claim.closure = closure.closure, claim.graph = closure.graph
RETURN elementId(claim) AS element
