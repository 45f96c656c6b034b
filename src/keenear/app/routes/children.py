"""The home page, a child's details and consents, and the questions before a test."""

from collections.abc import Callable
from typing import Any

from starlette.responses import Response

from keenear.app import forms
from keenear.app.call import Call, redirect, route
from keenear.app.records import Child
from keenear.app.refusal import RefusalError
from keenear.app.store import require_consent
from keenear.screening.answers import NO_ANSWERS

HOME_CHILDREN = 12


def home(call: Call) -> Response:
    return call.page("home", standings=call.store.caseload("", limit=HOME_CHILDREN))


def first_test(call: Call) -> Response:
    """A parent's one form: consent, the child and the questions."""

    def save() -> str:
        child = forms.with_consent(forms.with_details(Child(""), call.form), call.form)
        require_consent(child)
        child_id = call.store.add_child(child)
        return f"/sessions/{call.store.start_session(child_id, forms.answers_of(call.form))}"

    return _form_page(call, "first_test", {}, save)


def new_child(call: Call) -> Response:
    def save() -> str:
        child = forms.with_consent(forms.with_details(Child(""), call.form), call.form)
        return f"/children/{call.store.add_child(child)}"

    return _form_page(call, "new_child", {"group": call.query("group")}, save)


def child_page(call: Call) -> Response:
    child = call.store.child(call.id)

    def save() -> str:
        call.store.update_child(forms.with_consent(forms.with_details(child, call.form), call.form))
        return f"/children/{child.id}?saved=1"

    cases = [call.store.case(session.id) for session in call.store.sessions(child.id)]
    saved = bool(call.query("saved")) and not call.posted
    fields = forms.child_fields(child)
    return _form_page(call, "child", fields, save, child=child, cases=cases, saved=saved)


def start_test(call: Call) -> Response:
    """The questions, filled in from the last test, and the consent if it is still missing."""
    child = call.store.child(call.id)

    def save() -> str:
        if not child.consent:
            call.store.update_child(forms.with_consent(child, call.form))
        return f"/sessions/{call.store.start_session(child.id, forms.answers_of(call.form))}"

    answers = next((test.answers for test in call.store.tests(child.id)), NO_ANSWERS)
    fields = forms.child_fields(child) | forms.answer_fields(answers)
    return _form_page(call, "start", fields, save, child=child)


def change_answers(call: Call) -> Response:
    """An adult often sees the tongue only while the child names the pictures."""
    case = call.store.case(call.id)

    def save() -> str:
        call.store.set_answers(case.session, forms.answers_of(call.form))
        return f"/sessions/{case.session.id}/result"

    return _form_page(call, "answers", forms.answer_fields(case.session.answers), save, case=case)


def delete_child(call: Call) -> Response:
    child = call.store.child(call.id)

    def save() -> str:
        call.store.delete_child(child.id)
        return "/group" if child.group_name else "/"

    return _form_page(call, "delete", {}, save, child=child)


def _form_page(
    call: Call, template: str, fields: forms.Fields, save: Callable[[], str], **context: Any
) -> Response:
    """Show a form, or save it. A refused form comes back as it was typed, with the reason."""
    error, status = None, 200
    if call.posted:
        try:
            return redirect(save())
        except RefusalError as refusal:
            fields, error, status = call.form, refusal.sentence(call.lang), refusal.status
    years = forms.birth_years()
    return call.page(template, status, fields=fields, error=error, years=years, **context)


ROUTES = [
    route("/", home),
    route("/start", first_test, "GET", "POST"),
    route("/children/new", new_child, "GET", "POST"),
    route("/children/{id}", child_page, "GET", "POST"),
    route("/children/{id}/start", start_test, "GET", "POST"),
    route("/children/{id}/delete", delete_child, "GET", "POST"),
    route("/sessions/{id}/answers", change_answers, "GET", "POST"),
]
