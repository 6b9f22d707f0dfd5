// Cases with their contexts, their answers, and the checks that compare those answers.
UNWIND $cases AS given
CREATE (case:LfcCase {graph: $graph, run: $run})
SET case += given.properties
WITH case, given
CALL (given) {
  UNWIND given.answers AS fields
  CREATE (answer:LfcAnswer {graph: $graph, run: $run})
  SET answer += fields.properties, answer:$(fields.labels)
  WITH answer, fields
  CALL (answer, fields) {
    UNWIND fields.atoms AS atom
    MATCH (fact:LfcFact {key: atom[1]})
    CREATE (answer)-[:ABOUT {atom: atom[0]}]->(fact)
  }
  WITH answer ORDER BY answer.number
  RETURN collect(answer) AS answers
}
UNWIND given.checks AS fields
CREATE (case)-[:HAS_CHECK]->(check:LfcCheck {graph: $graph, run: $run})
SET check += fields.properties, check:$(fields.labels)
WITH check, fields, answers
UNWIND fields.premises + fields.question AS number
WITH check, answers[number] AS answer, number <> fields.question AS premise
CREATE (check)-[:COMPARES {premise: premise}]->(answer)
