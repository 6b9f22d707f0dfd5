// For each of $texts, the numbers of the entities with that id.
UNWIND $texts AS text
RETURN COLLECT { MATCH (e:$($label) {id: text}) RETURN e.number } AS numbers
