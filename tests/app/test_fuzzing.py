"""Schemathesis sends right and wrong requests to every route, the pages' too."""

import uuid

import pytest
import schemathesis
from fastapi.openapi.utils import get_openapi
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error

from app.courses import assignments, courses, members
from app.courses.assignments import AssignmentDraft
from app.courses.courses import CourseDraft
from app.web.application import APIS, PAGES
from app.web.identity import csrf_token
from store.course_tables import CourseRole
from tests.app.test_moderation import call
from tests.e2e import add_one
from tests.store import uploading
from tests.store.results import timed

pytestmark = pytest.mark.sweep

schemathesis.serializer.alias("application/zip", "application/octet-stream")

EXAMPLES = 12
TASKS = [{"problem": add_one.SLUG, "points": 1}]
DRAFT = AssignmentDraft(title="Week 1", opens_at="2020-01-01", due_at="2020-02-01", tasks=TASKS)


def test_no_request_causes_a_server_error(web, signed_in, finish):
    admin = signed_in("admin-1", "admin")
    submission_id = admin.submit().rpartition("/")[2]
    finish(timed())
    with web.site.database.transaction() as session:
        upload_id = uploading.add(session, admin.user)

    # Made-up names would seldom get past a 404, so half of the requests use real ones.
    real = {"slug": add_one.SLUG, "problem": add_one.SLUG, "submission_id": submission_id, "source": "pass"}
    service = signed_in("service-1", "service")
    entries = [{"problem": add_one.SLUG, "source": ""}]
    batch = call(service, "POST", "/api/v1/batches", submissions=entries).json()
    real |= {"upload_id": upload_id, "batch_id": batch["id"], "submissions": entries}
    real |= {"mode": "run", "language": "triton"}

    def renew_course():
        """A request may have deleted the last one's parts, or its learner."""
        learner = web.site.accounts.create(f"learner-{uuid.uuid4().hex[:8]}", None)
        with web.site.database.transaction() as session:
            course = courses.create(session, admin.user, CourseDraft(name="GPUs", time_zone="Europe/Berlin"))
            members.enrol(session, course.id, learner, CourseRole.LEARNER)
            assignment = assignments.save(session, course, DRAFT, [add_one.SLUG])
        real.update(course_id=course.id, assignment_id=assignment.id, tasks=TASKS, time_zone="UTC")
        real.update(user_id=learner.id)

    routes = [route for router in (*APIS, *PAGES) for route in router.routes]
    document = get_openapi(title="kernelgrade", version="1", routes=routes)
    for operations in document["paths"].values():
        for operation in operations.values():
            operation.pop("security", None)

    statuses = set()

    @settings(max_examples=EXAMPLES, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(data=st.data(), use_real=st.booleans())
    def fuzz(cases, data, use_real):
        case = data.draw(cases)
        for part in (case.path_parameters, case.body):
            if use_real and isinstance(part, dict):
                part.update({name: real[name] for name in part.keys() & real.keys()})

        # A request can end its sign-in, so each has its own.
        secret = web.site.accounts.sign_in(service.user if "/batches" in case.path else admin.user)
        headers = {"X-CSRF-Token": csrf_token(secret), "Cookie": f"kernelgrade={secret}"}
        response = case.call(base_url=web.url, headers=headers, allow_redirects=False, timeout=60)
        case.validate_response(response, checks=[not_a_server_error])
        statuses.add(response.status_code)

    # Those that can suspend or remove the service account come last.
    operations = [found.ok() for found in schemathesis.openapi.from_dict(document).get_all_operations()]
    for operation in sorted(operations, key=lambda operation: "/admin/users" in operation.path):
        renew_course()
        fuzz(st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]))

    assert {200, 404, 422} <= statuses
    assert 401 not in statuses
