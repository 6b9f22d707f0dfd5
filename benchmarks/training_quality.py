"""An adapter on the test splits of FB15k and NELL, with 1,000-token contexts.

python benchmarks/training_quality.py [ADAPTER [CASES [NEGATIVES [GRAPH...]]]]

Each row has accuracy / consistency, then the accuracy of always Yes, name matching and no join.
"""

import sys
from collections import defaultdict

from harness import command, scratch_home

import lfc
from lfc.logic.families import FAMILIES
from lfc.logic.grammar import shape
from lfc.logic.parser import parse
from lfc.results.rate import Rate
from lfc.training.drills import Drills, is_held_out

ADAPTER = sys.argv[1] if sys.argv[1:] else "bundled"
CASES = int(sys.argv[2]) if sys.argv[2:] else 300
NEGATIVES = sys.argv[3].split(",") if sys.argv[3:] else ["hard", "random"]
CHAINED = [name for name, family in FAMILIES.items() if family.chained]
PROPOSITIONAL = [name for name in FAMILIES if name not in CHAINED]
# Beside `syllogism`, a context also has the fact that joins a chain's ends. Alone, it need not.
SUITES = {"hard": [PROPOSITIONAL, CHAINED, ["first-order"]], "random": [PROPOSITIONAL]}
NAMED_SHAPES = Drills(PROPOSITIONAL).forms


def add_unseen_shapes(result: lfc.Result, rates: dict[str, Rate]) -> None:
    for case, answers in result.folder.answered():
        unseen = [
            (check, question)
            for check in case.checks
            if check.family == "random"
            for question in [case.questions[check.question]]
            if is_held_out(formula := parse(question.formula))
            and shape(formula) not in NAMED_SHAPES
        ]
        if unseen:
            rates["accuracy"].add_case([answers.said(c.question) == q.label for c, q in unseen])
            rates["consistency"].add_case([answers.consistent(check) for check, _ in unseen])


with scratch_home():
    for graph in sys.argv[4:] or ["fb15k", "nell"]:
        command(f"kgload import {graph} --store local")
        for negatives in NEGATIVES:
            unseen, seed = defaultdict(Rate), int(negatives == "random")
            for families in SUITES[negatives]:
                # A case of a chain has few questions, so those suites have twice the cases.
                case_count = CASES if families is PROPOSITIONAL else 2 * CASES
                suite = lfc.SuiteSettings(
                    graph=graph, families=families, negatives=negatives, cases=case_count, seed=seed
                )
                result = lfc.run(suite, lfc.ModelSettings(adapter=ADAPTER))
                add_unseen_shapes(result, unseen)
                metrics = result.metrics
                print(f"{graph}, {negatives}: {metrics.cases} cases, {metrics.context_tokens}")
                for name, family in metrics.families.items():
                    figures = f"{family.accuracy:.4f} / {family.consistency:.4f}"
                    shortcuts = family.always_yes, family.name_matching, family.no_join
                    baselines = " ".join(f"{s.accuracy:.3f}" for s in shortcuts if s)
                    print(f"  {name:<14}{figures}  {baselines}  {family.intervals}", flush=True)
            for name, rate in unseen.items():
                figures = f"{name} {rate.value:.4f} {rate.interval}"
                print(f"  {rate.trials} formulas of unseen shapes: {figures}", flush=True)
