// The graphs that have facts with no truth label, as release 0.6.0 wrote them. The counts come from
// Neo4j's count store, so no fact is read unless there is one to migrate.
CALL () { MATCH (fact:LfcFact) RETURN count(fact) AS factCount }
CALL () { MATCH (fact:LfcTrue) RETURN count(fact) AS trueCount }
CALL () { MATCH (fact:LfcFalse) RETURN count(fact) AS falseCount }
CALL () { MATCH (fact:LfcUnknown) RETURN count(fact) AS unknownCount }
WITH factCount WHERE factCount <> trueCount + falseCount + unknownCount
CALL () {
  MATCH (fact:LfcFact&!(LfcTrue|LfcFalse|LfcUnknown))
  WHERE fact.graph IS NOT NULL AND fact.key IS NOT NULL
  RETURN DISTINCT fact.graph AS graph
}
RETURN graph
