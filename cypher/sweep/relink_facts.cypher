// Moves the links of judged facts to the entities of the copy in sight, by id.
MATCH (fact:LfcFact {graph: $graph})
CALL (fact) {
  MATCH (fact)-[link:SUBJECT|OBJECT]->(earlier) WHERE NOT $label IN labels(earlier)
  MATCH (current:$($label) {id: earlier.id})
  CREATE (fact)-[:$(type(link))]->(current)
  DELETE link
} IN TRANSACTIONS OF 10000 ROWS
