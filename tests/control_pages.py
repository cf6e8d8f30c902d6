"""A small sound site, and the means to break it in one way at a time."""

POLICY = "default-src 'none'; style-src 'self' 'unsafe-inline'; img-src 'self' data:"

PAGE = f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Control</title><link rel="stylesheet" href="ROOT/style.css"></head>
<body data-page="KIND"><header><p><a href="#main">Skip to the content</a></p></header>
<main id="main"><h1>Control</h1><h2 id="score">Score</h2>
<p>It passed <strong data-fact="run/rate" data-value="0.5">50%</strong>:
see <a href="ROOT/items/a%20b.html#score">an item</a> and <a href="https://example.org/">a source</a>.</p>
<p><q>**quoted**</q> <code>`code`</code> <span class="text"># kept <code>*as is*</code></span> 2 * 3 * 4</p>
<table><caption>Arms</caption><tr><th scope="col">Arm</th></tr><tr><td>modal</td></tr></table>
<svg role="img" aria-label="One dot" width="9" height="9"><circle r="4"/></svg>
<dl class="provenance" aria-label="Provenance"><dt>Run</dt><dd>modal-open</dd></dl>
<!--more--></main><footer><p>The end.</p></footer></body></html>"""

STYLE = """body { background: #fff; color: #111 } a { color: inherit }
@media (prefers-color-scheme: dark) { body { background: #111; color: #eee } }"""


def write_site(folder, old="<!--more-->", new="", css=""):
    """The sound site, with `old` replaced by `new` on its first page and `css` added to its stylesheet."""
    assert old in PAGE
    (folder / "items").mkdir(parents=True)
    first = PAGE.replace(old, new).replace("ROOT/", "").replace("KIND", "board")
    (folder / "index.html").write_text(first, encoding="utf-8")
    (folder / "items" / "a b.html").write_text(PAGE.replace("ROOT", "..").replace("KIND", "item"))
    (folder / "style.css").write_text(STYLE + css)
    return folder
