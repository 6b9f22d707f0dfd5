"""What a user chooses, with the defaults. It imports little, so that --help is quick."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Literal

from kgload.commands import DEFAULT_ENCODER
from kgload.errors import LfcError, require
from lfc.typecheck import convert_fields

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BUNDLED = "bundled"  # The name of its adapter, which comes with lfc.
DEFAULT_CASES = 20
DEFAULT_CONCURRENCY, MOST_CONCURRENCY = 16, 1000
MOST_HOPS = 3
MOST_RANK = 1024
MOST_CLAIMS = 500_000
MOST_STATEMENTS, MOST_CLOSURE_HOPS = 10, 4
SEED_RULE = "--seed must be 0 to 4,294,967,295"
MOST_CONTEXT_TOKENS = 131_072
PROMPTS = ("plain", "instruction", "2-shot", "cot", "minicheck", "true-false")
TABLES = tuple(f"table-{n}" for n in range(1, 25) if n not in (4, 5))  # Those are statistics.
STUDIES = "creak", "mquake", "reversal"
EXPERIMENTS = "consistency", *TABLES, *STUDIES

StoreName = Literal["local", "neo4j"]
Negatives = Literal["random", "hard"]
Split = Literal["train", "valid", "test", "all"]
Retriever = Literal["hops", "hops-embeddings", "embeddings", "none"]
Dtype = Literal["float32", "bfloat16", "float16"]
BackendName = Literal["transformers", "vllm", "openai"]
Quantization = Literal["4bit", "8bit"]
Dataset = Literal["freebase-lfc", "nell-lfc", "wiki-lfc"]
RecipeName = Literal["default", "paper"]
Method = Literal["lora", "qlora", "full"]
TopicRecipe = Literal["paper", "quick"]
Setting = Literal[
    "unsupervised", "supervised", "semi-supervised", "transductive", "editing", "inference"
]
Implications = Literal["plain", "correlative", "both"]
Variant = Literal["plain", "probabilistic", "contrastive"]
Objective = Literal["verdicts", "statements", "questions"]
TableFormat = Literal["text", "markdown", "csv", "latex"]
RunTable = Literal["answers", "failures", "families"]
File = str | Path


class DefaultPrompt(str):
    """A prompt that the user did not choose, so a fine-tuned model's own prompt replaces it."""


SCORING_PROMPT = DefaultPrompt("plain")
CLOSURE_PROMPT = DefaultPrompt("true-false")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Validates the types of its fields, and tracks which of them the user set."""

    # The fields on the command line, where a value that equals the default is still a choice.
    explicit_options: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        convert_fields(self)
        for name, value in vars(self).items():
            if value == "":  # Typically an unset shell variable.
                raise LfcError(f"{format_option(name)} is empty. Give a value, or leave it out.")
            if type(value) in (int, float) and name not in OWN_RANGE and not 0 < value < math.inf:
                raise LfcError(f"{format_option(name)} must be above 0.")

    def get_given_options(self) -> list[str]:
        """Return the fields that are on the command line, or that differ from their defaults."""
        names = []
        for option in fields(self):
            value = getattr(self, option.name)
            is_default = (tuple(value) if isinstance(value, list) else value) == option.default
            if option.compare and (option.name in self.explicit_options or not is_default):
                names.append(option.name)
        return names

    def reject_options(self, names: Iterable[str], reason: str) -> None:
        """Raise `LfcError` if the user set one of the fields `names`, which `reason` makes void."""
        given_options = self.get_given_options()
        for name in names:
            if name in given_options:
                raise LfcError(f"{format_option(name)} has no effect: {reason}.")

    def reject_other_options(self, used_names: Sequence[str], reason: str) -> None:
        """Apply `reject_options` to every field that is not in `used_names`."""
        self.reject_options((name for name in vars(self) if name not in used_names), reason)


@dataclass(frozen=True, kw_only=True)
class SuiteSettings(Settings):
    """Each field is the option of `lfc build` with the same name."""

    graph: str | None = None
    families: Sequence[str] = ("simple", "not", "and", "or")
    define: Sequence[str] = ()
    negatives: Negatives = "hard"
    cases: int | None = None
    seed: int = 0
    split: Split = "test"
    relation: Sequence[str] = ()
    entity: Sequence[str] = ()
    facts: File | None = None
    retriever: Retriever = "hops"
    hops: int = 2
    context_tokens: int = 1000
    wording: File | None = None
    claims: File | None = None
    corpus: File | None = None
    encoder: str = DEFAULT_ENCODER
    negator: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        selections = self.facts, self.claims, self.relation or self.entity
        rules = {
            f"--hops must be 1 to {MOST_HOPS}": 1 <= self.hops <= MOST_HOPS,
            f"--context-tokens must be 1 to {MOST_CONTEXT_TOKENS:,}; --retriever none gives none": (
                1 <= self.context_tokens <= MOST_CONTEXT_TOKENS
            ),
            SEED_RULE: 0 <= self.seed < 2**32,
            "Choose what is tested one way: --facts, --claims, or --relation and --entity": (
                sum(map(bool, selections)) <= 1
            ),
            "--corpus and --negator go with --claims": self.claims
            or not (self.corpus or self.negator),
        }
        require(rules)
        if self.claims:
            self.reject_options(GRAPH_OPTIONS, "it is for graphs, not for --claims")
            if self.retriever != "none" and not (self.corpus and self.retriever == "embeddings"):
                self.reject_options(
                    ["retriever"], "--claims takes none or, with --corpus, embeddings"
                )
        if self.facts:
            self.reject_options(["split"], "every row of --facts is tested")
        if not self.corpus:
            self.reject_options(["encoder"], "it is for --corpus; `kgload embed` sets a graph's")


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings):
    """Each field is the option of `lfc run` with the same name."""

    model: str = DEFAULT_MODEL
    revision: str | None = None
    trust_remote_code: bool = False
    tokenizer: str | None = None
    prompt: File = SCORING_PROMPT
    backend: BackendName | None = None
    adapter: File | None = None
    allow_other_base: bool = False
    device: str | None = None
    dtype: Dtype | None = None
    quantization: Quantization | None = None
    label: str | None = None
    tensor_parallel: int | None = None
    workers: int | None = None
    url: str | None = field(default=None, repr=False)
    concurrency: int | None = None
    requests_per_minute: float | None = None
    token_cap: int | None = None
    cache: bool = True

    @property
    def chosen_backend(self) -> BackendName:
        return self.backend or ("openai" if self.url else "transformers")

    def __post_init__(self) -> None:
        super().__post_init__()
        rules = {}
        for name, backends in ONLY_FOR.items():
            rules[f"{format_option(name)} is for --backend {' or '.join(backends)}"] = (
                getattr(self, name) is None or self.chosen_backend in backends
            )
        rules[f"--concurrency must be at most {MOST_CONCURRENCY:,}"] = (
            self.concurrency or 0
        ) <= MOST_CONCURRENCY
        rules[
            "With --workers, --device must be cpu or cuda; set CUDA_VISIBLE_DEVICES to choose"
        ] = not self.workers or self.device in (None, "cpu", "cuda")
        require(rules)


@dataclass(frozen=True, kw_only=True)
class TrainSettings(Settings):
    """Each field is the option of `lfc train` with the same name. None is the recipe's value."""

    recipe: RecipeName = "default"
    method: Method = "lora"
    families: Sequence[str] | None = None
    epochs: int | None = None
    batch_cases: int | None = None
    learning_rate: float | None = None
    rank: int | None = None
    minutes: float | None = None
    seed: int = 0
    valid: File | None = None
    valid_cases: int = 32
    watch: Sequence[File] = ()
    evaluations: int | None = None
    tasks: Sequence[str] = ()
    task_folder: File | None = None
    task_limit: int | None = None
    save_seconds: float = 120
    low_memory: bool = False
    merge: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        full = self.method == "full"
        require(
            {
                SEED_RULE: 0 <= self.seed < 2**32,
                "--families needs at least one": self.families is None or len(self.families),
                f"--rank must be at most {MOST_RANK:,}": (self.rank or 0) <= MOST_RANK,
                "--rank and --merge are for adapters, and --method full gives a whole model": not (
                    full and (self.rank or self.merge)
                ),
                "--task-folder and --task-limit go with --tasks": self.tasks
                or not (self.task_folder or self.task_limit),
            }
        )


@dataclass(frozen=True, kw_only=True)
class ClosureSettings(Settings):
    """Each field is the option of `lfc closure` with the same name. None is the setting's value."""

    seeds: File | None = None
    setting: Setting | None = None
    written_seeds: int = 100
    statements: int = 3
    hops: int = 1
    implications: Implications | None = None
    check: bool | None = None
    variant: Variant = "plain"
    teach: Objective | None = None
    drop_conflicts: bool = False
    prompt: File = CLOSURE_PROMPT
    prompts: File | None = None
    recipe: TopicRecipe = "paper"

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            {
                f"--hops must be 0 to {MOST_CLOSURE_HOPS}": 0 <= self.hops <= MOST_CLOSURE_HOPS,
                f"--statements must be at most {MOST_STATEMENTS}": (
                    self.statements <= MOST_STATEMENTS
                ),
                f"--written-seeds must be at most {MOST_CLAIMS:,}": (
                    self.written_seeds <= MOST_CLAIMS
                ),
                "--setting unsupervised takes no file of seeds": not (
                    self.seeds and self.setting == "unsupervised"
                ),
            }
        )


@dataclass(frozen=True, kw_only=True)
class EditSettings(Settings):
    """Each field is the option of `lfc edit` with the same name."""

    graph: str | None = None
    rules: File | None = None
    mine: bool = True
    confidence: float = 0.9
    hops: int = 2
    paths: int = 10
    new_entities: bool = False
    drop_conflicts: bool = False
    wording: File | None = None
    probes: int = 200
    recipe: TopicRecipe = "quick"

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            {
                f"--hops must be 1 to {MOST_CLOSURE_HOPS}": 1 <= self.hops <= MOST_CLOSURE_HOPS,
                "--confidence must be above 0.5 and at most 1": 0.5 < self.confidence <= 1,
                "--probes must be 0 to 10,000": 0 <= self.probes <= 10_000,
            }
        )


@dataclass(frozen=True, kw_only=True)
class ReproduceSettings(Settings):
    """Each field is the option of `lfc reproduce` with the same name."""

    methods: Sequence[str] = ()
    tasks: Sequence[str] = ()
    cases: int = 20
    edits: Sequence[int] = ()
    written_seeds: int = 100
    split: Literal["valid", "test"] = "test"
    recipe: TopicRecipe | None = None
    graph: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            {
                "Each of --edits must be from 1 to --cases": all(
                    1 <= size <= self.cases for size in self.edits
                ),
            }
        )


def format_option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


OWN_RANGE = {"seed", "hops", "probes", "context_tokens"}  # Other numbers must be positive.
GRAPH_OPTIONS = "graph", "families", "define", "negatives", "split", "hops", "wording"
ONLY_FOR = {
    **dict.fromkeys(["adapter", "dtype", "workers"], ("transformers", "vllm")),
    **dict.fromkeys(["device", "quantization", "label"], ("transformers",)),
    **dict.fromkeys(["tensor_parallel"], ("vllm",)),
    **dict.fromkeys(
        ["url", "tokenizer", "concurrency", "requests_per_minute", "token_cap"], ("openai",)
    ),
}
