// Makes relationship types known to the database, in the order of $types.
UNWIND $types AS type
CALL db.createRelationshipType(type)
