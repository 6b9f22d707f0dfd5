// New statistics for some relations. $relations maps their numbers, as text, to their properties.
MATCH (relation:LfcRelation {label: $label})
WITH relation, $relations[toString(relation.number)] AS fields WHERE fields IS NOT NULL
SET relation += fields
