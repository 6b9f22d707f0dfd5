"""Seeded graphs that store each fact once, and their full truth by brute force."""

from itertools import pairwise
from random import Random

from kgload.rules.rule import Rule

TRUE_RULES = [
    Rule("symmetric", "married to"),
    Rule("symmetric", "sibling of"),
    Rule("transitive", "sibling of"),
    Rule("inverse", "mentors", gives="mentored by"),
    Rule("inverse", "mentored by", gives="mentors"),
    Rule("inverse", "employs", gives="works for"),
    Rule("inverse", "works for", gives="employs"),
    Rule("transitive", "reports to"),
    Rule("transitive", "located in"),
    Rule("transitive", "part of"),
    Rule("inverse", "part of", gives="has part"),
    Rule("inverse", "has part", gives="part of"),
]


def generate_triples(seed, person_count=240):
    """Return triples that obey TRUE_RULES, of which none follows from the others."""
    rng = Random(seed)
    people = [f"person {n}" for n in range(person_count)]
    triples = []

    def add_either_way(subject, relation, object, inverse):
        forward = rng.random() < 0.5
        triples.append((subject, relation, object) if forward else (object, inverse, subject))

    def sample_groups(size):
        members = rng.sample(people, person_count // 2)
        return [members[start : start + size] for start in range(0, len(members), size)]

    for first, second in sample_groups(2):
        add_either_way(first, "married to", second, "married to")
    for first, second in sample_groups(2):
        add_either_way(first, "mentors", second, "mentored by")
    for group in sample_groups(4):
        for first, second in pairwise(group):
            add_either_way(first, "sibling of", second, "sibling of")
    for group in sample_groups(12):
        triples.extend((first, "reports to", second) for first, second in pairwise(group))
    places = [f"place {n}" for n in range(120)]
    for index in range(6, len(places)):
        triples.append((places[index], "located in", places[rng.randrange(index // 3, index)]))
    for person in people:
        triples.append((person, "born in", rng.choice(places)))
        add_either_way(person, "works for", f"company {rng.randrange(30)}", "employs")
    for machine in range(15):
        parts = [f"part {machine}-{n}" for n in range(8)]
        for index in range(1, len(parts)):
            add_either_way(parts[index], "part of", parts[rng.randrange(index)], "has part")
    return triples


def compute_closure(triples, rules):
    facts = set(triples)
    while True:
        objects = {}
        for subject, relation, object in facts:
            objects.setdefault((subject, relation), []).append(object)
        derived = set()
        for rule in map(Rule.normalize, rules):
            for subject, _, object in (fact for fact in facts if fact[1] == rule.relation):
                if rule.then:
                    ends = objects.get((object, rule.then), ())
                    derived.update((subject, rule.gives, end) for end in ends)
                elif rule.reverses:
                    derived.add((object, rule.gives, subject))
                else:
                    derived.add((subject, rule.gives, object))
        if derived <= facts:
            return facts
        facts |= derived


def generate_hierarchy(seed, size, both_ways=0.0):
    """Return one tree whose edges are stored as "part of", as "has part", or as both."""
    rng = Random(seed)
    triples = []
    for child in range(1, size):
        forward = f"part {child}", "part of", f"part {rng.randrange(child)}"
        backward = forward[2], "has part", forward[0]
        is_stored_twice = rng.random() < both_ways
        triples += [forward, backward] if is_stored_twice else [rng.choice([forward, backward])]
    return triples


def generate_siblings(seed, sizes, both_ways=False):
    """Return a spanning tree of "sibling of" for a group of each of `sizes`."""
    rng = Random(seed)
    triples = []
    for group, size in enumerate(sizes):
        for member in range(1, size):
            triple = f"kid {group}-{member}", "sibling of", f"kid {group}-{rng.randrange(member)}"
            triples += [triple, triple[::-1]] if both_ways else [rng.choice([triple, triple[::-1]])]
    return triples
