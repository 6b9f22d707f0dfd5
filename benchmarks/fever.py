"""Text claims, on the test file of FEVER Symmetric (Thorne et al. 2018; Schuster et al. 2019).

python benchmarks/fever.py fever_symmetric_test.jsonl [CASES [MODEL]]
"""

import json
import sys
from pathlib import Path

from harness import scratch_home

import lfc
from lfc.settings import DEFAULT_MODEL

FILE = Path(sys.argv[1])
CASES = int(sys.argv[2]) if sys.argv[2:] else 100
MODEL = sys.argv[3] if sys.argv[3:] else DEFAULT_MODEL

with scratch_home() as home:
    # The file also has counterfactual evidence, which would make a corpus contradict itself.
    lines = FILE.read_text(encoding="utf-8").splitlines()
    original = home / "original.jsonl"
    kept = [line for line in lines if "000000" not in json.loads(line)["id"]]
    original.write_text("\n".join(kept), encoding="utf-8")
    print(f"{MODEL}, {CASES} of {len(kept)} original claims")
    for title, settings in {
        "no evidence": {"retriever": "none"},
        "own evidence": {},
        "retrieved evidence": {"corpus": original},
        "own evidence, model-written negations": {"negator": MODEL},
    }.items():
        suite = lfc.SuiteSettings(claims=original, cases=CASES, **settings)
        result = lfc.run(suite, lfc.ModelSettings(model=MODEL, cache=False))
        family, found = result.metrics.families["claim"], result.metrics.evidence_found
        written = sum(case.atoms[1].source == "model" for case, _ in result.folder.answered())
        print(
            f"{title}: accuracy {family.accuracy:.2f}, consistency {family.consistency:.2f}, "
            f"intervals {family.intervals}, Yes {family.yes:.0%}, evidence found {found:.0%}, "
            f"{written} negations by the model",
            flush=True,
        )
