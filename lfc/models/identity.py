"""What answered, and what that cost."""

from msgspec import Struct, structs

from lfc.models.digest import digest


class Identity(Struct, frozen=True, kw_only=True):
    """All that can change a reply, but for the task and the prompt."""

    name: str
    revision: str | None
    device: str
    dtype: str
    backend: str = "transformers"
    engine: str | None = None  # The libraries' versions, or a server's address.
    quantization: str | None = None
    adapter: str | None = None
    adapter_digest: str | None = None
    label: str | None = None

    @property
    def title(self) -> str:
        return " + ".join(filter(None, (self.name, self.adapter)))

    @property
    def key(self) -> str:
        """Files are known by their content, wherever they lie."""
        name = self.name if self.backend == "openai" else ""
        return digest(structs.replace(self, name=name, adapter=None))


class Usage(Struct):
    """As a server counted it."""

    requests: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.reply_tokens
