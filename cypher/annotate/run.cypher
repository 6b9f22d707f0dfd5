// The run's own node and its tallies. Its links bring its cases into sight.
MERGE (run:LfcRun {id: $run.id})
SET run += $run
FOREACH (fields IN $tallies |
  CREATE (run)-[:HAS_TALLY]->(tally:LfcTally {graph: run.graph, run: run.id})
  SET tally += fields)
WITH run WHERE NOT EXISTS { (run)-[:HAS_CASE]->() }
MATCH (case:LfcCase {run: run.id}) WHERE EXISTS { (case)-[:HAS_CHECK]->() }
CREATE (run)-[:HAS_CASE]->(case)
