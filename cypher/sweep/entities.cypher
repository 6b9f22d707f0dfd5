// The entities that nothing links to, and to which no user has added a label or a property.
MATCH (entity:$($label))
WHERE coalesce(entity.graph, $graph) = $graph
  AND COUNT { (entity)--() } = 0
  AND size(labels(entity)) = 1
  AND all(key IN keys(entity) WHERE key IN [
    'id', 'name', 'entityTypes', 'graph', 'number', 'outgoingSample', 'incomingSample',
    'first', 'degree'])  // Format 1 has these two.
CALL (entity) { DELETE entity } IN TRANSACTIONS OF 50000 ROWS
