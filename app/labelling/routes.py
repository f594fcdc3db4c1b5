"""The page and its API. A request that changes something is answered with the view to show next."""

import sqlite3
from pathlib import Path
from typing import Annotated, Literal

from fastapi import FastAPI, Request
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, FileSystemLoader
from pydantic import BaseModel, Field, StringConstraints

from mediastance.app.labelling.guide import render_guide
from mediastance.app.labelling.security import ALLOWED_HOSTS, require_same_origin
from mediastance.app.labelling.views import HistoryFilter, View, build_history_view, build_view
from mediastance.core.errors import UserError
from mediastance.core.records import Stance
from mediastance.core.storage.label_log import Item, Remark
from mediastance.core.workspace import Workspace
from mediastance.tasks.labelling.context import read_context
from mediastance.tasks.labelling.identifiers import LabellerNames
from mediastance.tasks.labelling.queue import StaleViewError
from mediastance.tasks.labelling.service import LabellingService

PACKAGE_DIRECTORY = Path(__file__).parent
MAX_NOTE_CHARS = 2000


class SessionRequest(BaseModel):
    labeller: Annotated[str, StringConstraints(pattern=r"[^\s\x00-\x1f]", max_length=200)]
    adjudicating: bool = False

    @property
    def session(self) -> tuple[str, bool]:
        return self.labeller, self.adjudicating


class ViewRequest(SessionRequest):
    id: str | None = None


class ItemRequest(SessionRequest):
    id: str


class AnswerRequest(ItemRequest):
    label: Stance | Literal["skip"]
    revision: int = 0
    duration_ms: Annotated[int | None, Field(ge=0, lt=2**53)] = None


class RemarkRequest(ItemRequest):
    flagged: bool
    note: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_NOTE_CHARS)]


class UndoRequest(SessionRequest):
    number: int


class HistoryRequest(SessionRequest):
    filter: HistoryFilter = "all"
    search: str = ""
    limit: Annotated[int, Field(ge=1)] = 50


def create_app(workspace: Workspace, labeller: str = "") -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.middleware("http")(require_same_origin)
    # Prevents DNS rebinding, by which another site could pass as the same origin.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=ALLOWED_HOSTS)
    app.mount("/static", StaticFiles(directory=PACKAGE_DIRECTORY / "static"))
    template = Environment(loader=FileSystemLoader(PACKAGE_DIRECTORY), autoescape=True).get_template("page.html.jinja")
    service, allows_context = LabellingService(workspace.labels), workspace.study.labelling.context

    def read_view(request: SessionRequest, item: Item | None = None) -> View:
        with service.read_queue(*request.session) as queue:
            return build_view(queue, item)

    @app.get("/", response_class=HTMLResponse)
    def render_page() -> str:
        return template.render(
            title=workspace.study.title,
            guide=render_guide(workspace),
            labeller=labeller.strip(),
            names=service.list_people(),
            allows_context=allows_context,
            max_note_chars=MAX_NOTE_CHARS,
        )

    @app.post("/api/name")
    def check_name(request: SessionRequest) -> View:
        people = service.list_people()
        names = LabellerNames(people)
        suggestions = names.find_similar_names(request.labeller)
        is_new = names.normalise_name(request.labeller) not in people
        return {"needs_confirmation": is_new and bool(people), "suggestions": suggestions}

    @app.post("/api/view")
    def get_view(request: ViewRequest) -> View:
        with service.read_queue(*request.session) as queue:
            return build_view(queue, queue.find_item(request.id) if request.id else None)

    @app.post("/api/history")
    def get_history(request: HistoryRequest) -> View:
        with service.read_queue(*request.session) as queue:
            return build_history_view(queue, request.filter, request.search.strip(), request.limit)

    @app.post("/api/answer")
    def save_answer(request: AnswerRequest) -> View:
        with service.edit_queue(*request.session) as editor:
            editor.save_answer(request.id, request.label, request.revision, request.duration_ms)
        return read_view(request)

    @app.post("/api/remark")
    def save_remark(request: RemarkRequest) -> View:
        with service.edit_queue(*request.session) as editor:
            item = editor.save_remark(request.id, Remark(request.flagged, request.note))
        return read_view(request, item)

    @app.post("/api/undo")
    def undo_change(request: UndoRequest) -> View:
        with service.edit_queue(*request.session) as editor:
            item = editor.undo_change(request.number)
        return read_view(request, item)

    @app.post("/api/reopen")
    def reopen_skipped(request: SessionRequest) -> View:
        with service.edit_queue(*request.session) as editor:
            editor.reopen_skipped()
        return read_view(request)

    @app.post("/api/context")
    def get_context(request: ItemRequest) -> View:
        if not allows_context:
            raise UserError("this study does not show context (labelling.context = false)")
        with service.read_queue(*request.session) as queue:
            item = queue.find_item(request.id)
        if not (context := read_context(workspace, item.number, item.text)):
            return {"before": [], "after": []}
        with service.edit_queue(*request.session) as editor:
            editor.record_context_view(item)
        return {side: [entry._asdict() for entry in sentences] for side, sentences in context._asdict().items()}

    @app.exception_handler(UserError)
    @app.exception_handler(OSError)
    @app.exception_handler(sqlite3.DatabaseError)
    def report_error(request: Request, error: Exception) -> JSONResponse:
        status = 409 if isinstance(error, StaleViewError) else 400 if isinstance(error, UserError) else 503
        return JSONResponse({"problem": str(error)}, status)

    return app
