"""An evaluation as tables, for the terminal and for one self-contained HTML page."""

from collections.abc import Callable
from dataclasses import dataclass

import jinja2

from keenear.core.intervals import Rate
from keenear.screening.evaluation.evaluate import Evaluation
from keenear.screening.evaluation.measures import Measures
from keenear.screening.phones import SIBILANTS

RULE_NAMES = {"rivals": "Rival scoring", "paper": "The paper's rule"}
_FEW_CASES = 30
_NAMES = {
    "false_alarms": "False alarms",
    "false_alarms_raised": "False alarms, raised voices",
    "false_alarms_spliced": "False alarms, spliced with their own sound",
    "place": "Place substitutions caught",
    "place_raised": "Place substitutions caught, raised voices",
    "place_spliced": "Place substitutions caught, spliced words",
    "other_kinds": "Voicing, manner, stopping and omission caught",
    "naming": "Sound named rightly",
    "children_s_flagged": "Children reading English: s flagged",
    "children_sh_caught": "Children reading English: sh caught",
    "good_sent_back": "Good recordings sent back",
    "raised_sent_back": "Good recordings sent back, raised voices",
    "children_sent_back": "Children reading English: sentences sent back",
    "childlike_sent_back": "Words with a child's other errors sent back",
    "other_words_sent_back": "Other words sent back",
    "typical_no_concern": "Typical speakers with no concern",
    "series_referred": "Whole-series substitutions referred",
    "phone_errors": "Phone error rate on single words",
    "wer": "WER (over tokens)",
    "cer": "CER",
    "f1": "F1",
    "one_substitution": "Inexact transcripts with one substitution",
    "bracket_only": "Of those, the right sound with the wrong brackets",
} | {kind: f"  {kind}" for kind in ("voicing", "manner", "stopping", "omission")}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]


def notes(evaluation: Evaluation) -> list[str]:
    """What the figures were measured on, and what they cannot show."""
    sounds = evaluation.rules["rivals"].by_sound
    scarce = [phone for phone, rates in sounds.items() if rates["false_alarms"].total < _FEW_CASES]
    lines = [
        f"{evaluation.recordings} recordings of {evaluation.speakers} speakers. Intervals are 95%, "
        "by speaker. A request to record again counts as a miss.",
        "Swapped prompts, spliced words and raised voices are not a clinical validation.",
    ]
    if evaluation.seen_speakers:
        lines.append(
            f"Seen speakers: {evaluation.seen_speakers} of them trained this model or chose its "
            "thresholds, so these figures flatter it."
        )
    if evaluation.left_out:
        lines.append(
            f"{evaluation.left_out} recordings are left out: they are of another split, or of "
            "speakers who trained this model or chose its thresholds."
        )
    if scarce:
        lines.append(f"Said rightly fewer than {_FEW_CASES} times: {', '.join(scarce)}.")
    return lines + [f"Rejected: {line}" for line in evaluation.rejected]


def tables(evaluation: Evaluation) -> list[Table]:
    ours = evaluation.rules["rivals"]

    def both(title: str, part: Callable[[Measures], dict[str, Rate]]) -> Table:
        columns = [part(measures) for measures in evaluation.rules.values()]
        rows = [
            [_NAMES.get(key, key.replace("_", " ").capitalize()), *(str(c[key]) for c in columns)]
            for key in columns[0]
            if any(column[key].total for column in columns)
        ]
        return Table(title, ["", *(RULE_NAMES[rule] for rule in evaluation.rules)], rows)

    found = [
        both("Screening: own and swapped prompts", lambda measures: measures.screening),
        both("The paper's metrics: recordings as labelled", lambda measures: measures.recordings),
        both("The paper's metrics: spliced words", lambda measures: measures.spliced),
        *(
            both(f"The paper's metrics: age {age}", lambda measures, age=age: measures.by_age[age])  # type: ignore[misc]
            for age in ours.by_age
        ),
        Table(
            "By the sound said (rival scoring)",
            ["Sound", "False alarms", "Caught under a prompt of another place"],
            [[p, str(r["false_alarms"]), str(r["place"])] for p, r in ours.by_sound.items()],
        ),
    ]
    return [table for table in found if table.rows]


def confusion(evaluation: Evaluation) -> Table:
    counts = evaluation.rules["rivals"].confusion
    others = sorted({heard for row in counts.values() for heard in row} - set(SIBILANTS))
    columns = [*SIBILANTS, *others]
    return Table(
        "Confusions (rival scoring): said in rows, likeliest heard in columns",
        ["", *columns],
        [[said, *(str(row.get(heard, "")) for heard in columns)] for said, row in counts.items()],
    )


def html_report(evaluation: Evaluation) -> str:
    loader = jinja2.PackageLoader("keenear.screening.evaluation", ".")
    template = jinja2.Environment(loader=loader, autoescape=True).get_template("report.html")
    points = [point for curve in evaluation.curves.values() for point in curve]
    return template.render(
        notes=notes(evaluation),
        tables=tables(evaluation),
        confusion=confusion(evaluation),
        curves={RULE_NAMES[rule]: curve for rule, curve in evaluation.curves.items()},
        chosen={
            RULE_NAMES[rule]: (m.screening["false_alarms"].value, m.screening["place"].value)
            for rule, m in evaluation.rules.items()
        },
        widest=0.01 * (1 + int(100 * max((alarms for alarms, _ in points), default=0))),
        lowest=0.1 * int(10 * min((0.9, *(caught for _, caught in points)))),
    )
