"""Jinja2 templates, and what every page is given."""

from pathlib import Path

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from app import profile_wording, wording
from app.accounts import new_secret
from app.web import charts, formats, identity
from app.web.margin import margin_notes
from app.web.markdown import markdown
from app.web.site import site_of
from app.web.stale_forms import stamp

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).resolve().parents[2] / "templates"),
    autoescape=True,
    extensions=["jinja2.ext.do"],
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(NO_SANDBOX=wording.NO_SANDBOX, charts=charts, profile_wording=profile_wording)
_templates.filters.update(
    ago=formats.ago,
    array=wording.array,
    byte_size=formats.byte_size,
    clock_field=formats.clock_field,
    counted=formats.counted,
    device_name=wording.device_name,
    duration=formats.duration,
    figure=formats.figure,
    label=wording.label,
    legend=wording.legend,
    lined_up=wording.lined_up,
    margin_notes=margin_notes,
    markdown=markdown,
    microseconds=wording.microseconds,
    on_clock=formats.on_clock,
    pasteable=formats.pasteable,
    percent=wording.percent,
    shape=wording.shape,
    stamp=stamp,
)


def render(request: Request, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    """A whole page. A browser that has no secret yet gets one, for the page's CSRF token."""
    site = site_of(request)
    known_secret = identity.browser_secret(request)
    secret = known_secret or new_secret()

    html = _templates.get_template(template).render(
        user=identity.visitor(request),
        csrf_token=identity.csrf_token(secret),
        style_nonce=request.scope["style_nonce"],
        path=request.url.path,
        devices=site.devices(),
        registration_open=site.is_registration_open(),
        sign_in=site.sign_in,
        **values,
    )
    response = HTMLResponse(html, status)
    if known_secret is None:
        identity.set_browser_secret(request, response, secret)
    return response


def render_fragment(template: str, /, **values: object) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(template).render(**values))
