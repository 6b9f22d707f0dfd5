// Inconsistent checks, as a graph
WITH $run AS id  // The id of a run, or null for the latest.
MATCH (run:LfcRun) WHERE run.id = coalesce(id, run.id) AND EXISTS { (run)-[:HAS_CASE]->() }
WITH run ORDER BY run.ended DESC LIMIT 1
// One check of each family that has any, with the plainest last. Raise the 2 below for more.
UNWIND [family IN run.families WHERE family <> 'simple'] + ['simple'] AS family
CALL (run, family) {
  MATCH (check:LfcCheck {run: run.id, consistent: false, family: family})
  WITH check LIMIT 100
  WITH check WHERE EXISTS { (check)<-[:HAS_CHECK]-() }
  RETURN collect(check) AS checks
}
WITH collect(checks) AS families
// Each from a case of its own where there is one, so that their pictures stay apart.
WITH reduce(chosen = [], checks IN families | chosen + ([check IN checks WHERE NOT EXISTS {
  MATCH (check)<-[:HAS_CHECK]-()-[:HAS_CHECK]->(other) WHERE other IN chosen
}] + checks)[..1]) AS chosen
UNWIND chosen[..2] AS check
CALL (check) {
  MATCH (check)-[link:COMPARES]->(answer:LfcAnswer)-[about:ABOUT]->(fact:LfcFact)
  // Browser starts the nodes on a ring. In this order, their edges do not cross.
  RETURN answer, fact, link, about ORDER BY about.atom, link.premise XOR about.atom STARTS WITH 'p'
}
RETURN check, answer, fact, link, about
