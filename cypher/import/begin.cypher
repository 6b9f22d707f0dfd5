// Records a new copy before any of it is written, so that a sweep finds it if the import dies.
CREATE (:LfcHidden {graph: $graph, label: $label})
