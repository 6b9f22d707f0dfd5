// The links that a graph's runs wrote, or only $run. Any other link belongs to a user, and stays.
MATCH (node:LfcRun|LfcCase|LfcCheck|LfcAnswer|LfcFact {graph: $graph})
WHERE $run IS NULL OR $run IN [node.run, node.id]
   OR node:LfcFact AND NOT EXISTS { (node)<-[:ABOUT]-(:LfcAnswer) }
CALL (node) {
  MATCH (node)-[link:HAS_CASE|HAS_TALLY|HAS_CHECK|COMPARES|ABOUT|SUBJECT|OBJECT]->(other)
  WHERE other:LfcCase|LfcTally|LfcCheck|LfcAnswer|LfcFact
     OR node:LfcFact AND isEmpty(keys(link)) AND other.id IN [node.subject, node.object]
  DELETE link
} IN TRANSACTIONS OF 10000 ROWS
