import hashlib
from functools import lru_cache

from lfc.settings import Split


@lru_cache(maxsize=100_000)
def split_of(subject_id: str) -> Split:
    """Never change this: an adapter trained by one release is tested by the next."""
    tenth = int.from_bytes(hashlib.sha256(subject_id.encode()).digest()[:8]) % 10
    return "train" if tenth < 7 else "valid" if tenth == 7 else "test"


def in_split(subject_id: str, split: Split) -> bool:
    return split == "all" or split == split_of(subject_id)
