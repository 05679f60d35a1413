"""Markdown from traces and instructions: HTML stays text, and nothing is loaded from elsewhere."""

from markdown_it import MarkdownIt
from markupsafe import Markup

# Without `reference`, a line such as "[1]: https://…" stays visible instead of being swallowed.
_parser = MarkdownIt("js-default", {"breaks": True}).disable(["image", "reference"])


def render_markdown(text: str) -> Markup:
    tokens = _parser.parse(text)
    for token in tokens:
        token.attrs.pop("style", None)  # a table's alignment, which the content security policy forbids
        if token.type in ("paragraph_open", "heading_open", "list_item_open"):
            token.attrs["dir"] = "auto"
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs.update(rel="noopener noreferrer nofollow", target="_blank")
    return Markup(_parser.renderer.render(tokens, _parser.options, {}))
