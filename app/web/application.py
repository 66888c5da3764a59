"""Puts the web application together."""

from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.staticfiles import StaticFiles

from app.accounts import Accounts
from app.limits import Limits
from app.sso.settings import SignInSettings
from app.web import accounts_api, api, batches, drafts, lti, metrics, probes, profiles
from app.web.courses import api as course_api
from app.web.courses import code_api, grades_api, members_api, terms_api
from app.web.courses import pages as course_pages
from app.web.errors import add_error_handlers
from app.web.identity import refuse_forgery
from app.web.lti import api as lti_api
from app.web.middleware import BodyLimit, SecurityHeaders
from app.web.pages import (
    accounts,
    admin,
    catalogue,
    moderation,
    own_account,
    problems,
    queue,
    single_sign_on,
    submissions,
)
from app.web.receipts import act_once_on_forms
from app.web.site import Site
from app.web.uploads import api as upload_api
from app.web.uploads import pages as upload_pages
from app.web.watcher import Watcher
from grader.problems import Catalog
from store.database import Database
from store.shelf import Shelf
from workers.broker import Broker

PAGES = (
    *(
        pages.router
        for pages in (catalogue, problems, submissions, accounts, own_account, admin, moderation, queue)
    ),
    single_sign_on.router,
    *course_pages.ROUTERS,
    upload_pages.router,
    *lti.ROUTERS,
)
APIS = (
    probes.router,
    api.router,
    batches.router,
    drafts.router,
    profiles.router,
    accounts_api.router,
    course_api.router,
    grades_api.router,
    code_api.router,
    members_api.router,
    terms_api.router,
    upload_api.router,
    lti_api.router,
)


def create_app(
    database: Database,
    broker: Broker,
    catalog: Catalog,
    limits: Limits | None = None,
    metrics_token: str | None = None,
    sign_in: SignInSettings | None = None,
) -> FastAPI:
    app = FastAPI(
        title="kernelgrade",
        summary="Submit a GPU kernel, get a verdict and a time.",
        version="1",
        openapi_url="/api/v1/openapi.json",
        # The stock documentation pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        dependencies=[Depends(refuse_forgery)],
    )
    app.state.site = Site(
        database,
        broker,
        Shelf(database, catalog),
        Accounts(database),
        Watcher(database),
        limits or Limits(),
        metrics_token,
        sign_in or SignInSettings(),
    )
    app.state.metrics = metrics.new_registry(app.state.site)

    for router in APIS:
        app.include_router(router)
    for router in PAGES:
        app.include_router(router, include_in_schema=False)

    # Only these are compressed: the size of a compressed page would give clues to the secrets in it.
    static_files = StaticFiles(directory=Path(__file__).parent / "static")
    app.mount("/static", GZipMiddleware(static_files, compresslevel=4))

    act_once_on_forms(app)
    add_error_handlers(app)
    app.add_middleware(BodyLimit)
    app.add_middleware(SecurityHeaders)
    app.add_middleware(metrics.RequestMetrics, app.state.metrics)
    return app
