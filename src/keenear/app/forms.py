"""A child's details and the adult's answers, from a form's fields and back."""

from dataclasses import asdict, replace
from datetime import date
from urllib.parse import parse_qsl

from keenear.app.births import MAX_AGE_YEARS, is_plausible
from keenear.app.names import tidy
from keenear.app.records import Child
from keenear.app.refusal import RefusalError
from keenear.screening.answers import QUESTIONS, Answers

Fields = dict[str, str]


def birth_years() -> range:
    return range(date.today().year, date.today().year - MAX_AGE_YEARS - 1, -1)


def with_edits(stored: Fields, form: Fields) -> Fields:
    """What is stored now, changed only where the form differs from what its page first showed.

    A page left open would otherwise undo later changes, such as a consent's withdrawal.
    """
    if "shown" not in form:
        return form
    shown = dict(parse_qsl(form["shown"]))
    edited = {name for name in {*form, *shown} - {"shown"} if form.get(name) != shown.get(name)}
    kept = {name: value for name, value in stored.items() if name not in edited and value}
    return kept | {name: form[name] for name in edited if name in form}


def with_details(child: Child, form: Fields) -> Child:
    if not (name := tidy(form.get("name", ""))):
        raise RefusalError("name_missing")
    group = tidy(form.get("group", ""))
    return replace(child, name=name, born=_born(form), group_name=group)


def with_consent(child: Child, form: Fields) -> Child:
    """A consent that stays ticked keeps the day on which it was given."""
    if "research" in form and "consent" not in form:
        raise RefusalError("research_without_consent")
    return replace(
        child,
        guardian=tidy(form.get("guardian", "")),
        consent=(child.consent or date.today()) if "consent" in form else None,
        research=(child.research or date.today()) if "research" in form else None,
    )


def answers_of(form: Fields) -> Answers:
    return Answers(**{question: form.get(question) == "yes" for question in QUESTIONS})


def child_fields(child: Child) -> Fields:
    fields = {"name": child.name, "group": child.group_name, "guardian": child.guardian}
    if child.born:
        fields |= {"month": str(child.born.month), "year": str(child.born.year)}
    return fields | {name: "on" for name in ("consent", "research") if getattr(child, name)}


def answer_fields(answers: Answers) -> Fields:
    return {question: "yes" if yes else "no" for question, yes in asdict(answers).items()}


def _born(form: Fields) -> date | None:
    if "month" not in form and "year" not in form:
        return None
    try:
        born = date(int(form["year"]), int(form["month"]), 1)
    except (KeyError, ValueError, OverflowError) as error:
        raise RefusalError("bad_birth") from error
    if not is_plausible(born, date.today()):
        raise RefusalError("bad_birth")
    return born
