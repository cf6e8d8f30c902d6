"""The app's one page, and the guards around it."""

from importlib.resources import files
from pathlib import Path

from flask import Flask, Response, abort, request
from jinja2 import Environment, PackageLoader, StrictUndefined
from werkzeug.exceptions import RequestEntityTooLarge

from kit.errors import InputError
from kit.payapp.app.answers import Answers, Entry, lacking
from kit.payapp.app.form import FieldError, Form
from kit.payapp.app.project_packs import ProjectPacks
from kit.payapp.app.view import Result, result_of
from kit.payapp.arms.table import ARMS
from kit.payapp.checking import DEFAULT_ARM
from kit.payapp.pack_review import review_of
from kit.payapp.parser import MAX_PACK_BYTES
from kit.payapp.register import MAX_REGISTER_BYTES
from kit.site.assets import stylesheet
from kit.site.review_files import review_html
from kit.store.items import Item
from kit.version import __version__

HOST = "127.0.0.1"
POLICY = "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; base-uri 'none'"

_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # With no-referrer, a browser sends its own form with Origin: null.
}
_TOO_LARGE = (
    f"That was far over {MAX_PACK_BYTES // 1_000_000} MB, the limit for a pack, and was not read. "
    "Go back to the last page for what you typed."
)
_TEMPLATES = Environment(
    loader=PackageLoader("site_templates", "app"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class _Page:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.packs = ProjectPacks.load(root)
        self.answers = Answers(root, self.packs)

    def get(self) -> Response:
        """It never runs a model, because any site can make a browser follow a link."""
        form, picked = Form(), request.args.get("pack")
        if not picked:
            return self.render(form)
        item = self.packs.pick(picked)
        if item is None:
            error = FieldError("pack" if self.packs.sets else "text", f"There is no pack {picked[:60]} here.")
            return self.render(form, error=error, status=404)
        form.fill(item)
        return self.show(form, item, picked, request.args.get("show", f"live:{DEFAULT_ARM}"))

    def post(self) -> Response:
        form, fields = Form.sent(request.form), request.form
        try:
            item = form.read(request.files)
        except FieldError as error:
            return self.render(form, error=error, status=422)
        picked = self.packs.find(item.context)
        if shown := fields.get("show") or fields.get("review"):
            return self.show(form, item, picked, shown, download="review" in fields)
        field = "endpoint_arm" if "ask" in fields else "arm"
        arm = fields.get(field, DEFAULT_ARM)
        try:
            if arm not in ARMS:
                raise InputError("Choose one of the arms in this list.")
            if missing := lacking(arm, self.root):
                raise InputError(missing)
            self.answers.ask(arm, item)
        except InputError as error:
            return self.render(form, picked, error=FieldError(field, str(error)), status=422)
        return self.show(form, item, picked, f"live:{arm}")

    def show(self, form: Form, item: Item, picked: str | None, name: str, download: bool = False) -> Response:
        entries = self.answers.entries(item, picked, name)
        shown = next((entry for entry in entries if entry.name == name), None)
        if shown is None:
            error = FieldError("arm", "There is no such answer for this pack as it now stands. Check it again.")
            return self.render(form, picked, error=error, status=422)
        if download:
            return _review(shown)
        keyed = self.packs.pick(picked or "")
        return self.render(form, picked, result_of(shown, entries, keyed.key if keyed else None))

    def too_large(self, error: RequestEntityTooLarge) -> Response:
        return self.render(Form(), error=FieldError("text", _TOO_LARGE), status=413)

    def render(
        self,
        form: Form,
        picked: str | None = None,
        result: Result | None = None,
        error: FieldError | None = None,
        status: int = 200,
    ) -> Response:
        chosen = {} if status == 413 else request.form
        html = _TEMPLATES.get_template("page.html").render(
            policy=POLICY,
            version=__version__,
            sets=self.packs.sets,
            picked=picked,
            form=form,
            arms=ARMS,
            lacking={arm: lacking(arm, self.root) for arm in ARMS},
            chosen=[chosen.get("arm", DEFAULT_ARM), chosen.get("endpoint_arm", "notes")],
            result=result,
            errors={error.name: str(error)} if error else {},
        )
        return Response(html, status)


def _review(entry: Entry) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="review.html"'}
    return Response(review_html(review_of(entry.check, entry.arm)), headers=headers)


def _stylesheet() -> Response:
    own = files("site_templates").joinpath("app", "app.css").read_text("utf-8")
    return Response(stylesheet() + own, mimetype="text/css")


def _refuse_other_sites() -> None:
    """Another site must not spend the user's budget, even one on another port of this machine."""
    if request.method != "POST":
        return
    own = f"{request.scheme}://{request.host}"
    headers = request.headers
    if headers.get("Origin", own) != own or headers.get("Sec-Fetch-Site", "none") not in (
        "same-origin",
        "none",
    ):
        abort(403, "This form was sent from another site. Open the app's own page, and send it from there.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def create_app(root: Path) -> Flask:
    """The project in `root`, if there is one, is read once, now."""
    app, page = Flask(__name__, static_folder=None), _Page(root)
    app.config.update(
        TRUSTED_HOSTS=[HOST, "localhost"],
        # Well above the limits for a pack, so that one which is too large comes back with its form whole.
        MAX_FORM_MEMORY_SIZE=4 * MAX_PACK_BYTES,
        MAX_CONTENT_LENGTH=2 * MAX_REGISTER_BYTES,
    )
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    app.register_error_handler(RequestEntityTooLarge, page.too_large)
    app.get("/")(page.get)
    app.post("/")(page.post)
    app.get("/style.css")(_stylesheet)
    return app
