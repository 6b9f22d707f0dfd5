// A hidden copy's triples. One with another type, another end or a property belongs to a user.
MATCH (:$($label))-[edge]->(:$($label))
WHERE $relations[type(edge)] IS NOT NULL AND isEmpty(keys(edge))
CALL (edge) { DELETE edge } IN TRANSACTIONS OF 100000 ROWS
