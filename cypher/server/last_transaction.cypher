// The number of the last write to a database, on each server that has it.
SHOW DATABASES YIELD name, lastCommittedTxn WHERE name = $name
RETURN lastCommittedTxn
