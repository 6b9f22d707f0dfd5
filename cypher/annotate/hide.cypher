// Takes a run out of sight, in one transaction.
MATCH (:LfcRun {id: $run})-[link:HAS_CASE|HAS_TALLY]->(:LfcCase|LfcTally)
DELETE link
