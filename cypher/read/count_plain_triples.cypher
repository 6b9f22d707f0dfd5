// The relationships that replacing a copy would delete.
MATCH (:$($label))-[edge]->(:$($label))
WHERE isEmpty(keys(edge))
RETURN count($relations[type(edge)]) AS triples
