// Inconsistent checks, as rows
WITH $run AS id  // The id of a run, or null for the latest.
MATCH (run:LfcRun) WHERE run.id = coalesce(id, run.id) AND EXISTS { (run)-[:HAS_CASE]->() }
WITH run ORDER BY run.ended DESC LIMIT 1
MATCH (check:LfcCheck {run: run.id, consistent: false}) WHERE check.family IN run.families
WITH check LIMIT 1000
MATCH (case:LfcCase)-[:HAS_CHECK]->(check)
RETURN case.number AS case, check.family AS family, COLLECT {
  MATCH (check)-[link:COMPARES]->(answer:LfcAnswer)
  RETURN CASE answer.answer WHEN true THEN 'Yes: ' ELSE 'No: ' END + answer.text
  ORDER BY link.premise DESC, answer.number
} AS said, check.number AS check, check.name AS law
ORDER BY case, check
