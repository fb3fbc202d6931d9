"""The image that steps hand to each other."""

import io
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from tipeline.sdk import Handle, Row
from tipeline.sdk.shared_help import with_help

if TYPE_CHECKING:
    from PIL import Image

image_help = with_help(image="The result of “Open an image”, or of another image step.")


@dataclass(frozen=True, eq=False)
class Picture(Handle, kind="image"):
    pixels: "Image.Image"
    """In the mode L, LA, RGB or RGBA, and never changed."""
    format: str
    details: Row
    """What the file said of itself."""
    source: bytes | None = None
    """The file that decodes to these pixels, until they are edited."""

    def showing(self, pixels: "Image.Image") -> Self:
        return replace(self, pixels=pixels, source=None)

    def state(self) -> Any:
        return {"content": self._content, "format": self.format, "details": self.details}

    @cached_property
    def _content(self) -> bytes:
        if self.source:
            return self.source
        content = io.BytesIO()
        self.pixels.save(content, "PNG", compress_level=1)
        return content.getvalue()

    @classmethod
    def from_state(cls, state: Any) -> Self:
        from tipeline.connectors.imaging.pictures import opened_picture, pixels_of

        with opened_picture(state["content"], "The image") as opened:
            return cls(pixels_of(opened), state["format"], state["details"], state["content"])

    def __str__(self) -> str:
        return f"[image {self.pixels.width} × {self.pixels.height}]"
