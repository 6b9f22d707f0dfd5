// A row if the shared constraints and indexes still have a use.
MATCH (:LfcGraph|LfcHidden|LfcVectors|LfcRun|LfcCase|LfcFact|LfcClosure)
RETURN 1 AS found LIMIT 1
