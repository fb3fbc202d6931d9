"""HTML from Markdown."""

from typing import Annotated

from tipeline.sdk import Effect, Field, Multiline, action


@action(Effect.PURE, title="Turn Markdown into HTML", sentence="Turn {markdown} into HTML", result="html",
        keywords="convert render email body", encodes="html")  # fmt: skip
def from_markdown(
    markdown: Multiline,
    sanitize: Annotated[bool, Field(label="Remove unsafe HTML", advanced=True)] = True,
    inline: Annotated[bool, Field(advanced=True)] = False,
) -> str:
    """Turns Markdown, tables included, into HTML for a page or an e-mail.

    Args:
        markdown: The text.
        sanitize: Remove scripts, styles, forms and anything else that could act when the page is opened.
        inline: Treat it as part of one line, with no paragraph around it.
    """
    import nh3
    from markdown_it import MarkdownIt

    reader = MarkdownIt().enable(["table", "strikethrough"])
    html: str = reader.renderInline(markdown) if inline else reader.render(markdown)
    if not sanitize:
        return html
    allowed = nh3.ALLOWED_ATTRIBUTES | {cell: nh3.ALLOWED_ATTRIBUTES[cell] | {"style"} for cell in ("th", "td")}
    return nh3.clean(html, attributes=allowed, filter_style_properties={"text-align"}, link_rel=None)
