"""The home page, a child's details and consents, and the questions before a test."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from starlette.responses import Response

from keenear.app import forms
from keenear.app.call import Call, redirect, route
from keenear.app.records import Child
from keenear.app.refusal import RefusalError
from keenear.screening.answers import NO_ANSWERS

HOME_CHILDREN = 12


def home(call: Call) -> Response:
    return call.page("home", standings=call.store.caseload("", limit=HOME_CHILDREN))


def first_test(call: Call) -> Response:
    """A parent's one form: consent, the child and the questions."""

    def save(form: forms.Fields) -> str:
        child = forms.with_consent(forms.with_details(Child(""), form), form)
        return f"/sessions/{call.store.start_first_test(child, forms.answers_of(form))}"

    return _form_page(call, "first_test", {}, save)


def new_child(call: Call) -> Response:
    def save(form: forms.Fields) -> str:
        child = forms.with_consent(forms.with_details(Child(""), form), form)
        return f"/children/{call.store.add_child(child)}"

    return _form_page(call, "new_child", {"group": call.query("group")}, save)


def child_page(call: Call) -> Response:
    child = call.store.child(call.id)

    def save(form: forms.Fields) -> str:
        call.store.update_child(forms.with_consent(forms.with_details(child, form), form))
        return f"/children/{child.id}?saved=1"

    cases = call.store.cases(child.id)
    saved = bool(call.query("saved")) and not call.posted
    fields = forms.child_fields(child)
    return _form_page(call, "child", fields, save, child=child, cases=cases, saved=saved)


def start_test(call: Call) -> Response:
    """The questions, filled in from the last test, and the consent if it is still missing."""
    child = call.store.child(call.id)

    def save(form: forms.Fields) -> str:
        if "consent" in form and not child.consent:
            call.store.update_child(forms.with_consent(child, form))
        return f"/sessions/{call.store.start_session(child.id, forms.answers_of(form))}"

    last = next(iter(call.store.tests(child.id)), None)
    fields = forms.child_fields(child) | forms.answer_fields(last.answers if last else NO_ANSWERS)
    return _form_page(call, "start", fields, save, child=child, last=last)


def change_answers(call: Call) -> Response:
    """An adult often sees the tongue only while the child names the pictures."""
    case = call.store.case(call.id)

    def save(form: forms.Fields) -> str:
        call.store.set_answers(case.session, forms.answers_of(form))
        return f"/sessions/{case.session.id}/result"

    return _form_page(call, "answers", forms.answer_fields(case.session.answers), save, case=case)


def delete_child(call: Call) -> Response:
    child = call.store.child(call.id)

    def save(_: forms.Fields) -> str:
        call.store.delete_child(child.id)
        return "/group" if child.group_name else "/"

    return _form_page(call, "delete", {}, save, child=child)


def _form_page(
    call: Call,
    template: str,
    fields: forms.Fields,
    save: Callable[[forms.Fields], str],
    **context: Any,
) -> Response:
    """Show a form, or save it. A refused form comes back as it was typed, with the reason."""
    context |= {"shown": urlencode(fields), "years": forms.birth_years()}
    error, status = None, 200
    if call.posted:
        fields = forms.with_edits(fields, call.form)
        try:
            return redirect(save(fields))
        except RefusalError as refusal:
            error, status = refusal.sentence(call.lang), refusal.status
    return call.page(template, status, fields=fields, error=error, **context)


ROUTES = [
    route("/", home),
    route("/start", first_test, "GET", "POST"),
    route("/children/new", new_child, "GET", "POST"),
    route("/children/{id}", child_page, "GET", "POST"),
    route("/children/{id}/start", start_test, "GET", "POST"),
    route("/children/{id}/delete", delete_child, "GET", "POST"),
    route("/sessions/{id}/answers", change_answers, "GET", "POST"),
]
