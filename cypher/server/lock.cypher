// Never committed: while its transaction is open, the constraint makes other writers wait.
MERGE (:LfcLock {graph: $graph})
