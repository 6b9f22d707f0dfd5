// Every run's results
MATCH (r:LfcRun) WHERE EXISTS { (r)-[:HAS_CASE]->() }
UNWIND range(0, size(r.families) - 1) AS i
RETURN r.id AS run, r.graph AS graph, r.model AS model, r.families[i] AS family,
       r.accuracy[i] AS accuracy, r.consistency[i] AS consistency, r.adapter AS adapter
ORDER BY r.ended DESC, i
