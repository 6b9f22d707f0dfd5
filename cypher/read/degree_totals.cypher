// How many triples the entities of each block are the subject of.
MATCH (block:LfcDegrees {label: $label}) WHERE block.number >= 0
WITH block ORDER BY block.number
RETURN collect(block.total) AS totals
