// The subjects of the triples at $positions. `first` is the position of an entity's first triple.
UNWIND $positions AS position
CALL (position) {
  MATCH (subject:$($label)) WHERE subject.first <= position
  RETURN subject ORDER BY subject.first DESC LIMIT 1
}
RETURN collect(subject.number) AS subjects, collect(position - subject.first) AS places
