// What a second run fixed and broke
WITH $run AS id  // The id of a run, or null for the latest.
MATCH (run:LfcRun) WHERE run.id = coalesce(id, run.id) AND EXISTS { (run)-[:HAS_CASE]->() }
WITH run ORDER BY run.ended DESC LIMIT 1
WITH run, $before AS id  // Or null for the latest other run that was drawn in the same way.
MATCH (other:LfcRun {graph: run.graph})
WHERE other.id = id OR id IS NULL AND other <> run AND EXISTS { (other)-[:HAS_CASE]->() }
  AND all(key IN ['split', 'negatives', 'seed', 'families'] WHERE other[key] = run[key])
WITH run, id, other ORDER BY other.ended DESC LIMIT 1
// Unless both are given, the first is the one with no adapter, or else the earlier.
WITH CASE WHEN id IS NOT NULL THEN [other.id, run.id] ELSE COLLECT {
  UNWIND [run, other] AS one RETURN one.id ORDER BY one.adapter IS NOT NULL, one.ended
} END AS ids
UNWIND [['broke', ids[1], ids[0]], ['fixed', ids[0], ids[1]]] AS side
CALL (side) {
  MATCH (case:LfcCase {run: side[1]}) WHERE case.failedChecks <> []
  WITH case, side[2] AS run, case.questionsKey AS key
  MATCH (twin:LfcCase {run: run, questionsKey: key})
  WHERE twin.failedChecks <> case.failedChecks AND EXISTS { (twin)<-[:HAS_CASE]-() }
  UNWIND [number IN case.failedChecks WHERE NOT number IN twin.failedChecks] AS number
  RETURN case, number LIMIT 100
}
MATCH (case)-[:HAS_CHECK]->(check {number: number})
RETURN side[0] AS change, check.family AS family, check.faultText AS fault, COLLECT {
  MATCH (check)-[:COMPARES]->()-[about:ABOUT]->(fact)
  RETURN DISTINCT about.atom + ': ' + fact.name AS line ORDER BY line
} AS facts, side[1] AS failsIn, case.number AS case, number AS check
