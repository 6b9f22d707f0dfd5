// The worst entities
WITH $run AS id  // The id of a run, or null for the latest.
MATCH (run:LfcRun) WHERE run.id = coalesce(id, run.id) AND EXISTS { (run)-[:HAS_CASE]->() }
WITH run ORDER BY run.ended DESC LIMIT 1
MATCH (run)-[:HAS_TALLY]->(tally:LfcTally {kind: 'entity'})
// With properties(), Browser shows no warning in a database that lacks the key.
RETURN coalesce(properties(tally).entityName, tally.name) AS entity,
       round(1.0 * tally.failed / tally.checks, 2) AS failing,
       round(tally.least, 2) AS atLeast, tally.cases AS cases, tally.checks AS checks,
       tally.inconsistent AS inconsistent, tally.key AS id
ORDER BY tally.rank
