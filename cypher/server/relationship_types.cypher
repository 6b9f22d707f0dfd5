// Every relationship type in use, ours or not.
CALL db.relationshipTypes() YIELD relationshipType
RETURN relationshipType
