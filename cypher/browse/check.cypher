// One check, down to its entities
WITH $run AS id  // The id of a run, or null for the latest.
MATCH (run:LfcRun) WHERE run.id = coalesce(id, run.id) AND EXISTS { (run)-[:HAS_CASE]->() }
WITH run ORDER BY run.ended DESC LIMIT 1
WITH run, $case AS caseNumber, $check AS checkNumber  // Null for the first inconsistent one.
CALL (run, caseNumber) {
  WITH run WHERE caseNumber IS NOT NULL
  MATCH (run)-[:HAS_CASE]->(case {number: caseNumber})
  RETURN case
  UNION ALL
  WITH run WHERE caseNumber IS NULL
  MATCH (check:LfcCheck {run: run.id, consistent: false}) WHERE check.family IN run.families
  WITH check LIMIT 100
  MATCH (case)-[:HAS_CHECK]->(check)
  RETURN case LIMIT 1
}
MATCH (case)-[:HAS_CHECK]->(check)
WHERE check.number = checkNumber OR checkNumber IS NULL AND NOT check.consistent
WITH case, check ORDER BY check.number LIMIT 1
MATCH (check)-[:COMPARES]->(answer:LfcAnswer)-[:ABOUT]->(fact:LfcFact)
CALL (check, answer, fact) {
  MATCH path = (check)-[:COMPARES]->(answer)-[:ABOUT]->(fact)-[:SUBJECT|OBJECT]->{0,1}()
  RETURN path
  UNION
  // An attached graph's nodes, which no annotation links to. Neo4j reuses the element id of a
  // deleted node, so the ids are checked too.
  UNWIND ['subject', 'object'] AS end
  WITH fact[end + 'Element'] AS element, fact[end] AS id WHERE element IS NOT NULL
  MATCH path = (node) WHERE elementId(node) = element
    AND id IN [key IN keys(node) | trim(toStringOrNull(node[key]))] + element
  RETURN path
}
RETURN DISTINCT path
