// The $count lines nearest to each query. Each graph has its own index, so none is filtered out.
UNWIND $queries AS query
CALL (query) {
  CALL db.index.vector.queryNodes($index, $candidates, query) YIELD node, score
  WITH node ORDER BY score DESC, node.key LIMIT $count
  RETURN collect(node.text) AS texts
}
RETURN texts
