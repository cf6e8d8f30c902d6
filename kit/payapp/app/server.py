"""The app's routes, and the guards around them."""

from importlib.resources import files
from pathlib import Path

from flask import Flask, Response, abort, request
from werkzeug.exceptions import InternalServerError, RequestEntityTooLarge

from kit.payapp.app.page import POLICY, Page
from kit.payapp.parser import MAX_PACK_BYTES
from kit.payapp.register import MAX_REGISTER_BYTES
from kit.payapp.review_page import pack_stylesheet

HOST = "127.0.0.1"

_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # With no-referrer, a browser sends its own form with Origin: null.
}


def _asset(name: str) -> str:
    return files("site_templates").joinpath("app", name).read_text("utf-8")


def _stylesheet() -> Response:
    return Response(pack_stylesheet() + _asset("app.css"), mimetype="text/css")


def _script() -> Response:
    return Response(_asset("app.js"), mimetype="text/javascript")


def _refuse_other_sites() -> None:
    """Another site must not spend the user's budget, even one on another port of this machine."""
    if request.method != "POST":
        return
    own = f"{request.scheme}://{request.host}"
    headers = request.headers
    if headers.get("Origin", own) != own or headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
        abort(403, "This form was sent from another site. Open the app's own page, and send it from there.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def create_app(root: Path) -> Flask:
    """The project in `root`, if there is one, is read once, now."""
    app, page = Flask(__name__, static_folder=None), Page(root)
    app.config.update(
        TRUSTED_HOSTS=[HOST, "localhost"],
        # Well above the limits for a pack, so that one which is too large comes back with its form whole.
        MAX_FORM_MEMORY_SIZE=4 * MAX_PACK_BYTES,
        MAX_CONTENT_LENGTH=2 * MAX_REGISTER_BYTES,
    )
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    app.register_error_handler(RequestEntityTooLarge, page.too_large)
    app.register_error_handler(InternalServerError, page.failed)
    app.get("/app.js")(_script)
    app.get("/")(page.get)
    app.post("/")(page.post)
    app.get("/style.css")(_stylesheet)
    return app
