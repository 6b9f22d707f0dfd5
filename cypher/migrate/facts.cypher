// Gives each fact of $graph its truth, and replaces its links to a user's nodes with element ids.
// A fact changes in one transaction, so an interrupted migration continues with the others.
MATCH (fact:LfcFact&!(LfcTrue|LfcFalse|LfcUnknown) {graph: $graph}) WHERE fact.key IS NOT NULL
CALL (fact) {
  // A sampled case names its true atoms p, q, ... and its false ones p', q', ...
  // A user's formula has the atoms p1, p2, ..., and its case asks each of them alone.
  WITH fact, fact.key AS key, COLLECT {
    MATCH (answer:LfcAnswer)-[about:ABOUT]->(fact) WHERE about.atom IS NOT NULL
    RETURN {about: about, truth: CASE WHEN about.atom =~ 'p[0-9]+' THEN head(COLLECT {
      MATCH (answer)<-[:COMPARES]-(:LfcCheck)<-[:HAS_CHECK]-(case:LfcCase)
      MATCH (case)-[:HAS_CHECK]->(:LfcCheck)-[:COMPARES]->(alone:LfcAnswer {formula: about.atom})
      RETURN alone.label LIMIT 1
    }) ELSE NOT about.atom ENDS WITH "'" END}
  } AS uses
  // The node keeps the first of these that a run gave it. With no run left, the graph decides.
  WITH fact, key, uses, CASE
    WHEN any(use IN uses WHERE use.truth) THEN true
    WHEN any(use IN uses WHERE NOT use.truth) THEN false
    WHEN isEmpty(uses) AND EXISTS { ()<-[:SUBJECT]-(fact)-[:OBJECT]->() } THEN EXISTS {
      MATCH (subject)<-[:SUBJECT]-(fact)-[:OBJECT]->(object)
      MATCH (subject)-[triple]->(object) WHERE type(triple) = fact.relation
    }
  END AS truth, {`true`: 'LfcTrue', `false`: 'LfcFalse', unknown: 'LfcUnknown'} AS truthLabels
  WITH *, coalesce(toString(truth), 'unknown') AS suffix
  // The new key is taken if 0.6.0 has written the fact again since an earlier migration.
  WITH *, EXISTS { (:LfcFact {key: key + '-' + suffix}) } AS isKeyTaken
  SET fact:$(truthLabels[suffix]), fact.truthValue = truth,
      fact.key = CASE WHEN isKeyTaken THEN randomUUID() ELSE key END + '-' + suffix
  WITH fact, key, uses, truthLabels, suffix
  // Only links to a user's nodes have an `id`. One with another property holds a user's data.
  CALL (fact) {
    MATCH (fact)-[link:SUBJECT|OBJECT]->(node) WHERE link.id = fact[toLower(type(link))]
    SET fact[toLower(type(link)) + 'Element'] = elementId(node)
    WITH link WHERE keys(link) = ['id']
    DELETE link
  }
  // Answers that gave the fact another truth move to a copy that has theirs.
  UNWIND uses AS use
  WITH *, use.about AS about, coalesce(toString(use.truth), 'unknown') AS useSuffix
  WHERE useSuffix <> suffix
  MERGE (copy:LfcFact {key: key + '-' + useSuffix})
  ON CREATE SET copy:$(truthLabels[useSuffix]), copy.truthValue = use.truth,
    copy += fact {.graph, .name, .subject, .relation, .object, .subjectElement, .objectElement}
  WITH fact, copy, about, startNode(about) AS answer
  CREATE (answer)-[moved:ABOUT]->(copy)
  SET moved = properties(about)
  DELETE about
  WITH DISTINCT fact, copy
  MATCH (fact)-[link:SUBJECT|OBJECT]->(entity)
  WHERE entity:LfcFormerEntity OR EXISTS {
    MATCH (graph:LfcGraph|LfcHidden) WHERE graph.label IN labels(entity)
  }
  WITH copy, entity, type(link) AS linkType
  WHERE entity.id = copy[toLower(linkType)]
    AND NOT EXISTS { (copy)-[existing]->() WHERE type(existing) = linkType }
  CREATE (copy)-[:$(linkType)]->(entity)
} IN TRANSACTIONS OF $batchSize ROWS
