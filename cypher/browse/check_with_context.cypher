// One check, with its context
WITH $run AS id  // The id of a run, or null for the latest.
MATCH (run:LfcRun) WHERE run.id = coalesce(id, run.id) AND EXISTS { (run)-[:HAS_CASE]->() }
WITH run ORDER BY run.ended DESC LIMIT 1
WITH run, $case AS caseNumber, $check AS checkNumber  // Null for the first inconsistent one.
CALL (run, caseNumber) {
  WITH run WHERE caseNumber IS NOT NULL
  MATCH (run)-[:HAS_CASE]->(case {number: caseNumber})
  RETURN case
  UNION ALL
  WITH run WHERE caseNumber IS NULL
  MATCH (check:LfcCheck {run: run.id, consistent: false}) WHERE check.family IN run.families
  WITH check LIMIT 100
  MATCH (case)-[:HAS_CHECK]->(check)
  RETURN case LIMIT 1
}
MATCH (case)-[:HAS_CHECK]->(check)
WHERE check.number = checkNumber OR checkNumber IS NULL AND NOT check.consistent
WITH case, check ORDER BY check.number LIMIT 1
WITH case, check, COLLECT {
  MATCH (check)-[:COMPARES]->()-[about:ABOUT]->(fact)
  RETURN DISTINCT {part: 'fact ' + about.atom, text: fact.name} AS row ORDER BY row.part
} AS facts, COLLECT {
  MATCH (check)-[link:COMPARES]->(answer)
  RETURN {part: 'answer', text: answer.name} ORDER BY link.premise DESC, answer.number
} AS answers
UNWIND [{part: 'case ' + case.number + ', check ' + check.number, text: check.name}]
  + facts + answers + [line IN case.context | {
      part: CASE WHEN line IN [fact IN facts | fact.text] THEN 'context: evidence' ELSE 'context' END,
      text: line
    }] AS row
RETURN row.part AS part, row.text AS text
