// The ends of an attached graph's facts: their ids, and the element ids that were last recorded.
MATCH (fact:LfcFact {graph: $graph})
RETURN fact.key AS key, [fact.subject, fact.object] AS ids,
       [fact.subjectElement, fact.objectElement] AS elements
