// The types of some entities, in the order of $numbers.
UNWIND $numbers AS number
MATCH (entity:$($label) {number: number})
RETURN collect(coalesce(entity.entityTypes, [])) AS types
