"""From judged claims to what a model is taught."""

from collections import defaultdict

from lfc.deduction.claims import Claim, Claims
from lfc.models.template import Prompt, Template
from lfc.settings import Objective, Variant
from lfc.training.examples import Example, Topic

RECITE = "State a fact."
LEAST_WEIGHT = 1e-3


def topics_of(
    graph: Claims, objective: Objective, variant: Variant, template: Template
) -> list[Topic]:
    undecided = graph.find_undecided()
    kept = {index: claim for index, claim in graph.kept().items() if index not in undecided}
    contrasts = _contrasts(graph) if variant == "contrastive" else {}
    by_verdict: list[tuple[bool, Topic]] = []
    for place, claim in kept.items():
        share = float(claim.verdict) if claim.marginal is None else claim.marginal
        if share >= LEAST_WEIGHT:
            own = _as_true(claim, objective, template)
            rivals = [
                _as_true(kept[other], objective, template)
                for other in contrasts.get(place, ())
                if other in kept
            ]
            ranked = [own._replace(rival=rival) for rival in rivals if rival != own]
            by_verdict.append((True, Topic(ranked or [own], share)))
        if objective == "verdicts" and 1 - share >= LEAST_WEIGHT:
            by_verdict.append((False, Topic([verdict(claim.text, False, template)], 1 - share)))
    totals = [sum(t.weight for is_true, t in by_verdict if is_true == side) for side in (0, 1)]
    # True and False are drawn equally often, or the model would learn which is commoner.
    return [topic._replace(weight=topic.weight / totals[is_true]) for is_true, topic in by_verdict]


def verdict(statement: str, is_true: bool, template: Template) -> Example:
    word = template.yes if is_true else template.no
    return Example(template.fill(Prompt("", statement)), word, "\nAnswer: ")


def _as_true(claim: Claim, objective: Objective, template: Template) -> Example:
    if objective == "verdicts":
        return verdict(claim.text, True, template)
    if objective == "questions" and claim.question:
        return Example(*claim.question)
    return Example(RECITE, claim.text)


def _contrasts(graph: Claims) -> dict[int, list[int]]:
    """For each true claim, the false ones that it is linked with."""
    found = defaultdict(list)
    for link in graph.binding_links():
        ends = link.premises[0], link.conclusion
        for true, false in ends, ends[::-1]:
            if graph.claims[true].verdict > graph.claims[false].verdict:
                found[true].append(false)
    return found
