// The relationships that retrieval would take for triples.
MATCH (:$($label))-[edge]->(:$($label))
RETURN count($relations[type(edge)]) AS triples
