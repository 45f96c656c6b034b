"""The therapist's caseload: the roster in, the group by need, and the exports out."""

from collections.abc import Iterator
from datetime import date
from pathlib import PurePath
from urllib.parse import urlencode

from starlette.responses import JSONResponse, Response, StreamingResponse

from keenear.app.call import Call, route, whole_number
from keenear.app.exports.archive import Entry, zipped
from keenear.app.exports.research import research_set
from keenear.app.exports.textgrids import recordings_with_textgrids
from keenear.app.names import tidy
from keenear.app.records import Child
from keenear.app.roster import MAX_ROSTER_BYTES, read_roster

PAGE_CHILDREN = 100
_MOST_LISTED = 30
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def group_page(call: Call) -> Response:
    """A search is posted, to keep children's names out of the browser's history."""
    number, name = whole_number(call.query("page") or "0"), tidy(call.form.get("name", ""))
    found = call.store.caseload(_group(call), name, PAGE_CHILDREN + 1, number * PAGE_CHILDREN)
    return call.page(
        "group",
        group=call.query("group"),
        groups=call.store.groups(),
        name=name,
        standings=found[:PAGE_CHILDREN],
        number=number,
        more=len(found) > PAGE_CHILDREN,
        today=date.today(),
    )


def import_roster(call: Call) -> Response:
    file = call.query("file") or "roster"
    group = tidy(call.query("group") or PurePath(file).stem[:60])
    roster = read_roster(call.body, file, group, date.today())
    intake = call.store.add_roster(roster.children)
    added, elsewhere = len(intake.new), [child.name for child in intake.in_other_groups]
    counts = {
        "known": len(roster.children) - added,
        "elsewhere": ", ".join(elsewhere[:_MOST_LISTED] + ["…"] * (len(elsewhere) > _MOST_LISTED)),
        "undated": sum(child.born is None for child in roster.children),
        "several_sheets": roster.several_sheets,
        "skipped": ", ".join(map(str, roster.skipped_lines[:_MOST_LISTED])),
    }
    sentences = [call.text("roster.added", value=added)]
    sentences += [call.text(f"roster.{key}", value=value) for key, value in counts.items() if value]
    groups = {child.group_name for child in roster.children}
    shown = urlencode({"group": groups.pop() if len(groups) == 1 and not elsewhere else ""})
    return JSONResponse({"message": " ".join(sentences), "url": f"/group?{shown}"})


def export_workbook(call: Call) -> Response:
    # The app's start can do without importing xlsxwriter.
    from keenear.app.exports.workbook import group_workbook

    data = group_workbook(call.store, call.store.caseload(_group(call)), call.lang)
    return Response(data, media_type=_XLSX, headers=_attachment("group", "xlsx"))


def export_recordings(call: Call) -> Response:
    return _zip("recordings", recordings_with_textgrids(call.store, _children(call)))


def export_research(call: Call) -> Response:
    return _zip("research", research_set(call.store, _children(call)))


def _group(call: Call) -> str | None:
    return call.query("group") or None


def _children(call: Call) -> list[Child]:
    if child := call.query("child"):
        return [call.store.child(whole_number(child))]
    return [standing.child for standing in call.store.caseload(_group(call))]


def _zip(name: str, entries: Iterator[Entry]) -> Response:
    headers = _attachment(name, "zip")
    return StreamingResponse(zipped(entries), media_type="application/zip", headers=headers)


def _attachment(name: str, extension: str) -> dict[str, str]:
    file = f"keenear-{name}-{date.today()}.{extension}"
    return {"Content-Disposition": f'attachment; filename="{file}"'}


ROUTES = [
    route("/group", group_page, "GET", "POST"),
    route("/group/roster", import_roster, "POST", max_bytes=MAX_ROSTER_BYTES),
    route("/group/workbook", export_workbook),
    route("/group/recordings", export_recordings),
    route("/group/research", export_research),
]
