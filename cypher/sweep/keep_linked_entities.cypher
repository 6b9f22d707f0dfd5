// What is left of a hidden copy is still needed by an earlier run or by a user.
MATCH (entity:$($label))
CALL (entity) {
  SET entity:LfcFormerEntity, entity.graph = coalesce(entity.graph, $graph)
  REMOVE entity:$($label), entity.number, entity.first, entity.degree,
         entity.outgoingSample, entity.incomingSample
} IN TRANSACTIONS OF 50000 ROWS
