// Waits for our indexes alone: another index in the database may take hours.
UNWIND $indexes AS index
CALL db.awaitIndex(index, $seconds)
