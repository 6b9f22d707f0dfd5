// A node for each relation, with its name and statistics.
UNWIND $relations AS fields
CREATE (relation:LfcRelation {label: $label})
SET relation += fields
