// For each true fact that $run asked by itself: the models in sight that reject it, if all do.
MATCH (run:LfcRun) WHERE EXISTS { (run)-[:HAS_CASE]->() }
WITH collect(run) AS runs
MATCH (:LfcCase {run: $run})-[:HAS_CHECK]->()-[:COMPARES]->(asked {label: true})-[:ABOUT]->(fact)
WHERE asked.text = fact.name
WITH DISTINCT fact, runs
CALL (fact, runs) {
  MATCH (fact)<-[:ABOUT]-(answer:LfcAnswer {label: true, text: fact.name})
  UNWIND [run IN runs WHERE run.id = answer.run AND answer.answer IS NOT NULL] AS run
  WITH fact, answer, run.model + coalesce(' + ' + run.adapter, '') AS model ORDER BY model
  WITH collect(DISTINCT model) AS models, max(answer.probability) AS belief
  SET fact.rejectedByModels = CASE WHEN belief <= 0.5 THEN models END,
      fact.rejectionCount = CASE WHEN belief <= 0.5 THEN size(models) END,
      fact.rejectionMargin = CASE WHEN belief <= 0.5 THEN 1 - belief END
} IN TRANSACTIONS OF 10000 ROWS
