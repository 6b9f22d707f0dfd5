// Ids and names, as parallel lists.
UNWIND $numbers AS number
MATCH (entity:$($label) {number: number})
RETURN collect(number) AS numbers, collect(entity.id) AS ids, collect(entity.name) AS names
