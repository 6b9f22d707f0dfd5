// The format of a run that is in sight, and the graph of anything that is there of it.
OPTIONAL MATCH (run:LfcRun {id: $run})
RETURN CASE WHEN EXISTS { (run)-[:HAS_CASE]->(:LfcCase) } THEN run.format END AS format,
       coalesce(run.graph, head(COLLECT {
         MATCH (case:LfcCase {run: $run}) RETURN case.graph LIMIT 1
       })) AS graph
