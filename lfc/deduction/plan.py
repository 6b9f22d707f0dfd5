"""What each setting of the paper does, with what the user has chosen."""

from typing import Self

from msgspec import Struct

from kgload.errors import require
from lfc.settings import ClosureSettings, Objective, Setting
from lfc.training.recipes import APPENDIX

EPOCHS = {"supervised": 60, "transductive": 1}
IMPLICATIONS = {
    "plain": ["implication"],
    "correlative": ["correlative"],
    "both": ["implication", "correlative"],
}


class Plan(Struct, frozen=True, kw_only=True):
    """All that changes which claims and links are written."""

    setting: Setting
    written_seeds: int
    statements: int
    hops: int
    rules: list[str]  # The prompts that lead from a claim to others.
    check: bool

    @classmethod
    def of(cls, settings: ClosureSettings, has_seeds: bool) -> Self:
        setting = settings.setting or ("supervised" if has_seeds else "unsupervised")
        is_sown = has_seeds or setting == "unsupervised"
        require({f"--setting {setting} needs a file of seeds": is_sown})
        edits, writes = setting == "editing", setting in ("unsupervised", "semi-supervised")
        implications = IMPLICATIONS[settings.implications or ("both" if edits else "plain")]
        # Only false claims can be ranked below true ones.
        contradicts = not edits or settings.variant == "contrastive"
        return cls(
            setting=setting,
            written_seeds=settings.written_seeds * writes,
            statements=settings.statements,
            hops=settings.hops,
            rules=[*implications, *["contradiction"] * contradicts],
            check=not edits if settings.check is None else settings.check,
        )

    @property
    def trusts(self) -> bool:
        return self.setting in ("supervised", "semi-supervised", "editing")

    @property
    def objective(self) -> Objective:
        return "questions" if self.setting == "editing" else "verdicts"

    @property
    def epochs(self) -> int:
        return EPOCHS.get(self.setting, APPENDIX.epochs)
