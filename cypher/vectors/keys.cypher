// The hashes of the lines that are embedded.
MATCH (line:$($label))
RETURN collect(line.key) AS keys
