// The outgoing degrees of the entities in some blocks.
UNWIND $numbers AS number
MATCH (block:LfcDegrees {label: $label, number: number})
RETURN number, block.degrees AS degrees
