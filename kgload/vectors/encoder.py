"""Texts to vectors, through sentence-transformers."""

from collections.abc import Sequence

import numpy as np

from kgload.errors import LfcError
from kgload.vectors.index import Vectors

BATCH = 128


class Encoder:
    def __init__(self, model: str) -> None:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise LfcError("Embeddings need `pip install sentence-transformers`.") from error
        from kgload.loading import loading

        with loading(model, kind="a sentence-transformers model") as options:
            self._model = SentenceTransformer(model, **options)
        self.name, self.dimensions = model, self.encode([""]).shape[1]

    def encode(self, texts: Sequence[str]) -> Vectors:
        vectors = self._model.encode(
            list(texts), batch_size=BATCH, normalize_embeddings=True, show_progress_bar=False
        )
        return np.asarray(vectors, dtype=np.float32)
