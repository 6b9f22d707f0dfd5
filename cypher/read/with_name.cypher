// For each of $texts, the numbers of the entities with that name.
UNWIND $texts AS text
RETURN COLLECT { MATCH (e:$($label) {name: text}) RETURN e.number ORDER BY e.number } AS numbers
