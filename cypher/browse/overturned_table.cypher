// Overturned claims, as rows
WITH $closure AS id  // The id of a closure, or null for the latest.
MATCH (closure:LfcClosure) WHERE closure.closure = coalesce(id, closure.closure)
WITH closure ORDER BY closure.written DESC LIMIT 1
// Every overturned claim of a closure, the surest first, with the true claims linked to it.
MATCH (closure)-->(claim:LfcClaim {overturned: true})
RETURN claim.text AS claim, claim.probability AS probability, claim.verdict AS verdict,
       COLLECT {
         MATCH (claim)-[link:IMPLIES|CONTRADICTS]-(other:LfcClaim {verdict: true})
         RETURN other.text + ' (' + link.rule + ')'
       } AS linked
ORDER BY abs(probability - 0.5) DESC
