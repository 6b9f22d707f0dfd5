// Facts that every model rejects
WITH $run AS id  // The id of a run, or null for the latest.
MATCH (run:LfcRun) WHERE run.id = coalesce(id, run.id) AND EXISTS { (run)-[:HAS_CASE]->() }
WITH run ORDER BY run.ended DESC LIMIT 1
// Of that run's graph, by all its runs. They may be errors in the graph.
MATCH (fact:LfcFact {graph: run.graph}) WHERE fact.rejectionCount > 0 AND fact.rejectionMargin IS NOT NULL
WITH fact ORDER BY fact.graph DESC, fact.rejectionCount DESC, fact.rejectionMargin DESC LIMIT 500
// With properties(), Browser shows no warning in a database that lacks the keys.
WITH fact, properties(fact) AS fields WHERE EXISTS {
  MATCH (subject)<-[:SUBJECT]-(fact)-[:OBJECT]->(object)
  MATCH (subject)-[triple]->(object) WHERE type(triple) = fact.relation
} OR EXISTS {
  // An attached graph. Neo4j reuses the element id of a deleted node, so the ids are checked too.
  MATCH (subject) WHERE elementId(subject) = fields.subjectElement
  MATCH (subject)-[triple]->(object)
  WHERE type(triple) = fact.relation AND elementId(object) = fields.objectElement
    AND fact.subject IN [key IN keys(subject) | trim(toStringOrNull(subject[key]))] + elementId(subject)
    AND fact.object IN [key IN keys(object) | trim(toStringOrNull(object[key]))] + elementId(object)
}
RETURN fact.name AS fact, fact.rejectedByModels AS models, round(1 - fact.rejectionMargin, 3) AS highestYes,
       fact.subject AS subject, fact.relation AS relation, fact.object AS object
