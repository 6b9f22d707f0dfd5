// Indexes, with those behind constraints, but without the two that every database starts with.
SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP'
RETURN name
