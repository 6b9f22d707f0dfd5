// Whether anything of a graph is left, apart from the copy in sight.
RETURN EXISTS {
  MATCH (:LfcHidden|LfcVectors|LfcRun|LfcCase|LfcFact|LfcClosure {graph: $graph})
} AS found
