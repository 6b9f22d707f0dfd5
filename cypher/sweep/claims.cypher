// A dropped graph's edits, but for nodes to which a user has added a link, label or property.
MATCH (node:LfcClosure|LfcClaim {graph: $graph})
CALL (node) {
  MATCH (node)-[link:HAS_CLAIM|IMPLIES|CONTRADICTS]->(:LfcClaim {closure: node.closure})
  WHERE node:LfcClosure OR link.rule IS NOT NULL
  DELETE link
}
WITH collect(node) AS nodes
UNWIND nodes AS node
WITH node
WHERE COUNT { (node)--() } = 0
  AND size(labels(node)) = 1
  AND all(key IN keys(node) WHERE key IN [
    'closure', 'folder', 'format', 'graph', 'hop', 'marginal', 'name', 'overturned', 'probability',
    'stored', 'text', 'trusted', 'verdict', 'version', 'written'])
DELETE node
