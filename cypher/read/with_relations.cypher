// The triples of some relations, as parallel lists of numbers. $relations maps type to number.
MATCH (subject:$($label))-[edge]->(object:$($label))
WITH subject, $relations[type(edge)] AS relation, object WHERE relation IS NOT NULL
RETURN collect(subject.number) AS subjects, collect(relation) AS relations,
       collect(object.number) AS objects
