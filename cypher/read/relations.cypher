// A graph's relations, in the order of their numbers.
MATCH (relation:LfcRelation {label: $label})
RETURN relation.id AS id, relation.name AS name, relation.mirrored AS mirrored,
       relation.objects AS objects, relation.size AS size
ORDER BY relation.number
