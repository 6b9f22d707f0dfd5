"""Logical consistency of language models on knowledge graphs."""

from importlib import import_module
from typing import TYPE_CHECKING

from kgload.errors import LfcError
from lfc.settings import (
    ClosureSettings,
    EditSettings,
    ModelSettings,
    ReproduceSettings,
    SuiteSettings,
    TrainSettings,
)

__all__ = [
    "ClosureSettings",
    "Comparison",
    "Decoding",
    "EditSettings",
    "Gate",
    "GateError",
    "LfcError",
    "ModelSettings",
    "ReproduceSettings",
    "Result",
    "SuiteSettings",
    "TokenCapError",
    "TrainSettings",
    "annotate",
    "browser_files",
    "build",
    "build_dataset",
    "check",
    "closure",
    "compare",
    "curves",
    "dry_run",
    "edit",
    "estimate",
    "export_run",
    "generate",
    "load",
    "remove_run",
    "repair",
    "report",
    "reproduce",
    "run",
    "runs",
    "train",
]

if TYPE_CHECKING:
    from lfc.api.deducing import closure, edit
    from lfc.api.inspecting import (
        annotate,
        browser_files,
        compare,
        export_run,
        load,
        remove_run,
        repair,
        report,
        runs,
    )
    from lfc.api.measuring import (
        build,
        build_dataset,
        check,
        curves,
        dry_run,
        generate,
        run,
        train,
    )
    from lfc.api.reproducing import estimate, reproduce
    from lfc.backends.base import TokenCapError
    from lfc.models.task import Decoding
    from lfc.results.comparison import Comparison
    from lfc.results.gate import Gate, GateError
    from lfc.results.result import Result
else:

    def __getattr__(name: str) -> object:
        # On first use, so that `lfc --help` is quick.
        for part in (
            ("inspecting", "measuring", "deducing", "reproducing") if name in __all__ else ()
        ):
            if hasattr(module := import_module(f"lfc.api.{part}"), name):
                return getattr(module, name)
        raise AttributeError(f"module 'lfc' has no attribute '{name}'")
