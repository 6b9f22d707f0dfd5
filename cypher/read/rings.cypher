// The entities within $steps (0 to 2) outgoing steps of each start, grouped by distance.
// No step leaves a hub, which has a sample, so at most 1,000 ^ $steps paths are walked.
// A quantifier cannot be a parameter: the condition on `from` ends the shorter walks.
UNWIND $starts AS number
MATCH (start:$($label) {number: number})
CALL (start) {
  MATCH (start) (
    (from WHERE from.outgoingSample IS NULL AND ($steps = 2 OR $steps = 1 AND from = start))
    -[edge WHERE $relations[type(edge)] IS NOT NULL]->(:$($label))
  ){0,2} (reached)
  WITH reached, min(size(edge)) AS distance
  WITH reached.number AS reached, distance
  ORDER BY distance, reached * 2654435761 % 4294967296 LIMIT $limit
  WITH distance, collect(reached) AS ring ORDER BY distance
  RETURN collect(ring) AS rings
}
RETURN rings
