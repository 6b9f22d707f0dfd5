"""The paper's table 17, on FEVER Symmetric (Thorne et al. 2018; Schuster et al. 2019).

python benchmarks/training_claims.py fever_symmetric_dev.jsonl fever_symmetric_test.jsonl
"""

import sys

from harness import scratch_home

import lfc

with scratch_home() as home:
    train, test = (lfc.SuiteSettings(claims=path) for path in sys.argv[1:3])
    trained = lfc.train(None, train, training=lfc.TrainSettings(epochs=2, valid_cases=70))
    print(trained.record.done)
    for adapter in None, trained.folder:
        metrics = lfc.run(test, lfc.ModelSettings(adapter=adapter)).metrics
        family = metrics.families["claim"]
        print(
            f"{'After' if adapter else 'Before'}, {metrics.cases} claims: accuracy "
            f"{family.accuracy:.3f}, consistency {family.consistency:.3f}, {family.intervals}"
        )
