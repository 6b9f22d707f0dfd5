// The runs that are in sight, the latest first.
MATCH (run:LfcRun) WHERE EXISTS { (run)-[:HAS_CASE]->() }
RETURN run {run: run.id, .ended, .model, .adapter, .graph, .families, .accuracy, .consistency} AS listed
ORDER BY listed.ended DESC
