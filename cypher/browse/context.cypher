// The context of a case
WITH $run AS id  // The id of a run, or null for the latest.
MATCH (run:LfcRun) WHERE run.id = coalesce(id, run.id) AND EXISTS { (run)-[:HAS_CASE]->() }
WITH run ORDER BY run.ended DESC LIMIT 1
MATCH (run)-[:HAS_CASE]->(case:LfcCase {number: coalesce($case, 0)})
UNWIND case.context AS line
RETURN line
