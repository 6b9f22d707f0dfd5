"""The two recipes after the same time of learning on FB15k, on both kinds of negative.

python benchmarks/training_recipes.py [MINUTES [CASES [RECIPE...]]]
"""

import sys

from harness import command, scratch_home, seconds

import lfc
from lfc.training.record import read_record

MINUTES = float(sys.argv[1]) if sys.argv[1:] else 5
CASES = int(sys.argv[2]) if sys.argv[2:] else 300
FAMILIES = "simple", "and", "or"  # The paper's.

with scratch_home() as home:
    command("kgload import fb15k --store local")
    for recipe in sys.argv[3:] or ["default", "paper"]:
        line = f"lfc train --recipe {recipe} --minutes {MINUTES} --families {','.join(FAMILIES)}"
        line += f" --evaluations 1 --valid-cases 8 -o {home / recipe}"
        taken, done = seconds(command, line), read_record(home / recipe).done
        print(f"{recipe}: {done}; the whole command took {taken:.0f} s", flush=True)
        for negatives in "random", "hard":
            suite = lfc.SuiteSettings(families=FAMILIES, negatives=negatives, cases=CASES)
            result = lfc.run(suite, lfc.ModelSettings(adapter=home / recipe))
            for name, family in result.metrics.families.items():
                figures = f"{family.accuracy:.3f} / {family.consistency:.3f}"
                print(f"  {negatives:<8}{name:<8}{figures}  {family.intervals}", flush=True)
