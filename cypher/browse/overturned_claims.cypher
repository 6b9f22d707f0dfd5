// Overturned claims, as a graph
WITH $closure AS id  // The id of a closure, or null for the latest.
MATCH (closure:LfcClosure) WHERE closure.closure = coalesce(id, closure.closure)
WITH closure ORDER BY closure.written DESC LIMIT 1
// A closure's claims whose verdict is against their probability, with the claims that say why.
MATCH (closure)-->(claim:LfcClaim {overturned: true})
WITH claim ORDER BY abs(claim.probability - 0.5) DESC LIMIT 12
OPTIONAL MATCH p = (claim)-[:IMPLIES|CONTRADICTS]-(:LfcClaim)
RETURN claim, p LIMIT 100
