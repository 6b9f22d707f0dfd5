// Renames `name` on an attached graph's entity tallies, which a user's `({name: ...})` would match.
MATCH (tally:LfcTally {graph: $graph, kind: 'entity'})
WHERE tally.name IS NOT NULL AND tally.entityName IS NULL
  AND NOT EXISTS { (:LfcGraph {name: $graph}) }
SET tally.entityName = tally.name
REMOVE tally.name
