// Deletes lines. One that a user has linked to only leaves the index.
UNWIND $keys AS key
CALL (key) {
  MATCH (line:$($label) {key: key})
  REMOVE line:$($label), line.vector
  WITH line WHERE COUNT { (line)--() } = 0
  DELETE line
} IN TRANSACTIONS OF 10000 ROWS
