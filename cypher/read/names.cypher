// The entities numbered from $start up to $end, in order, as parallel lists.
MATCH (entity:$($label)) WHERE $start <= entity.number < $end
WITH entity ORDER BY entity.number
RETURN collect(entity.id) AS ids, collect(entity.name) AS names,
       collect(coalesce(entity.entityTypes, [])) AS types
