// Takes entities out of a graph. A sweep then deletes those that no run or user needs.
UNWIND $numbers AS number
MATCH (entity:$($label) {number: number})
SET entity:LfcFormerEntity, entity.graph = coalesce(entity.graph, $graph)
REMOVE entity:$($label), entity.number
