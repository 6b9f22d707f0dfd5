// Unlinked annotations, but for those to which a user has added a link, label or property.
MATCH (node:LfcRun|LfcTally|LfcCase|LfcCheck|LfcAnswer|LfcFact {graph: $graph})
WHERE ($run IS NULL OR $run IN [node.run, node.id] OR node:LfcFact)
  AND COUNT { (node)--() } = 0
  AND size([label IN labels(node) WHERE NOT label IN [
    'LfcBroken', 'LfcRight', 'LfcWrong', 'LfcTrue', 'LfcFalse', 'LfcUnknown']]) = 1
  AND all(key IN keys(node) WHERE key IN [
    'accuracy', 'adapter', 'answer', 'backend', 'consistency', 'consistent', 'context', 'correct',
    'ended', 'expected', 'families', 'family', 'format', 'formula', 'graph', 'id', 'key', 'label',
    'model', 'name', 'negatives', 'number', 'object', 'probability', 'prompt', 'quantization',
    'relation', 'reply', 'retriever', 'revision', 'run', 'seed', 'split', 'subject', 'supported',
    'text', 'tokens', 'version', 'checkOutcome', 'failedChecks', 'faultText', 'libraryVersions',
    'questionsKey', 'rejectedByModels', 'rejectionCount', 'rejectionMargin']
    OR node:LfcFact AND key IN ['truthValue', 'subjectElement', 'objectElement']
    OR node:LfcTally AND key IN [
      'kind', 'rank', 'cases', 'checks', 'failed', 'inconsistent', 'least', 'entityName'])
CALL (node) { DELETE node } IN TRANSACTIONS OF 50000 ROWS
