// The database that queries go to.
CALL db.info() YIELD id, name
RETURN id, name
