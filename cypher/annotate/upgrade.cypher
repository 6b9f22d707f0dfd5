// Gives cases of format 1 what later formats have. It works in place, so a user's notes stay.
MATCH (case:LfcCase {run: $run}) WHERE $first <= case.number < $first + size($cases)
WITH case, $cases[case.number - $first] AS given
SET case += given.properties
WITH case, given
MATCH (case)-[:HAS_CHECK]->(check:LfcCheck)-[:COMPARES]->(answer:LfcAnswer)
WITH check, answer, given.checks[check.number] AS checked, given.answers[answer.number] AS answered
SET check += checked.properties, check:$(checked.labels),
    answer += answered.properties, answer:$(answered.labels)
