// The triples whose subjects are numbered from $start up to $end, as parallel lists of ids.
MATCH (subject:$($label))-[edge]->(object:$($label))
WHERE $start <= subject.number < $end AND $relations[type(edge)] IS NOT NULL
RETURN collect(subject.id) AS subjects, collect(type(edge)) AS relations,
       collect(object.id) AS objects
