// A node for each judged fact, shared by the runs that agree on its truth. It points at the
// entities of an imported graph. An attached graph has no node with the label, and gets no link.
UNWIND $facts AS fields
MERGE (fact:LfcFact {key: fields.properties.key})
ON CREATE SET fact += fields.properties, fact:$(fields.labels), fact.graph = $graph
WITH DISTINCT fact
UNWIND [['SUBJECT', fact.subject], ['OBJECT', fact.object]] AS end
WITH fact, end WHERE NOT EXISTS { (fact)-[link]->() WHERE type(link) = end[0] }
MATCH (entity:$($label) {id: end[1]})
CREATE (fact)-[:$(end[0])]->(entity)
