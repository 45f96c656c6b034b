"""Run or resume a grid of recipes, conditions and seeds, and write the models it recommends."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from keenear.core.errors import KeenearError
from keenear.core.files import write_whole
from keenear.core.manifest import Row
from keenear.core.model_folder import INFO_FILE
from keenear.tonal.beam import BeamSearch
from keenear.tonal.comparison import Comparison, Run, compare_runs, recommend, run_folder
from keenear.tonal.conditions import CONDITIONS, ZERO_SHOT
from keenear.tonal.provenance import Outcome
from keenear.tonal.recommendation import save_recommendation
from keenear.tonal.text import scoring_rule
from keenear.tonal.words import Hearing, read_ctc
from keenear.training.checkpoint import CHECKPOINT_FILE
from keenear.training.loop import end_run, start_run
from keenear.training.progress import Reporter
from keenear.training.recipe import read_recipe
from keenear.training.tonal.cache import digest
from keenear.training.tonal.clips import Clip
from keenear.training.tonal.job import by_recording, clips_of
from keenear.training.tonal.ngrams import Ngrams, choose_ngrams
from keenear.training.tonal.publish import provenance_of, publish
from keenear.training.tonal.run import Trained, tonal_recipe, train_network
from keenear.training.tonal.settings import TonalRecipe
from keenear.training.tonal.team import Team

GREEDY_FILE = "heard.json"
FINAL_FILE = "heard-final.json"


@dataclass(frozen=True)
class Cell:
    """One run of the grid."""

    recipe: TonalRecipe
    condition: str

    @property
    def folder(self) -> str:
        return run_folder(self.recipe.name, self.condition, self.recipe.training.seed)

    def run(self, outcomes: Sequence[Outcome]) -> Run:
        return Run(self.recipe.name, self.condition, self.recipe.training.seed, outcomes)


class _Heard(BaseModel):
    identity: str  # Of the settings and rows that gave these outcomes.
    outcomes: list[Outcome]


def plan_grid(
    recipes: Sequence[str], conditions: Sequence[str], seeds: int, changes: Sequence[str]
) -> list[Cell]:
    """Every recipe is checked here, so that the last does not fail a day after the first began."""
    cells = []
    for name in dict.fromkeys(recipes):
        if read_recipe(name).get("task") != "tonal":
            raise KeenearError(f"{name} is not a tonal recipe; only those can be compared.")
        decodes = tonal_recipe(read_recipe(name, changes)).output == "decoder"
        for condition in conditions:
            # Only Whisper works untrained, and then no seed matters.
            for seed in range(int(decodes) if condition == ZERO_SHOT else seeds):
                own = [*changes, *CONDITIONS[condition], f"training.seed={seed}"]
                cells.append(Cell(tonal_recipe(read_recipe(name, own)), condition))
    if not cells:
        raise KeenearError(f"The condition {ZERO_SHOT} needs a Whisper recipe.")
    if len({cell.folder for cell in cells}) < len(cells):
        raise KeenearError("Two recipes have the same name; rename one of the files.")
    if len({cell.recipe.data.strip_tone_marks for cell in cells}) > 1:
        raise KeenearError(
            "Some of these recipes strip tone marks and others keep them, so their scores do not "
            "compare; add --set data.strip_tone_marks=true or false."
        )
    if len({cell.recipe.data.dev_share for cell in cells}) > 1:
        raise KeenearError("These recipes would take different dev rows; --set data.dev_share.")
    return cells


def run_grid(cells: Sequence[Cell], rows: Sequence[Row], folder: Path) -> Comparison | None:
    """The comparison, in the process that writes the results, and None in any others."""
    accelerator, reporter = start_run(cells[0].recipe.training, folder)
    grid = _Grid(rows, folder, Team(reporter, accelerator))
    runs: list[Run] = []
    for number, cell in enumerate(cells, 1):
        reporter.say(f"Run {number} of {len(cells)}: {cell.folder}")
        runs.append(grid.greedy(cell))
        if number == len(cells) or cells[number].recipe.training.seed == 0:  # A condition ends.
            grid.drop_beaten_checkpoints(runs)
    if len({tuple(outcome.where for outcome in run.outcomes) for run in runs}) > 1:
        raise KeenearError(
            "The runs were scored on different recordings, so files have come or gone since the "
            f"first; delete every {GREEDY_FILE} under {folder} and run this again."
        )
    recommended = {language: run.folder for language, run in recommend(runs).items()}
    written = [grid.final(cell) for cell in cells if cell.folder in recommended.values()]
    end_run(accelerator)
    if not accelerator.is_main_process:
        return None
    save_recommendation(recommended, folder)
    return compare_runs(runs, written, scoring_rule(cells[0].recipe.data.strip_tone_marks))


class _Grid:
    def __init__(self, rows: Sequence[Row], folder: Path, team: Team) -> None:
        self._rows, self._folder, self._team = rows, folder, team
        self._rows_digest = digest([(r.path, r.text, r.speaker, r.language, r.split) for r in rows])

    def greedy(self, cell: Cell) -> Run:
        """Train and score a run. No model folder is written: most runs never need one."""
        path = self._folder / cell.folder / GREEDY_FILE
        identity = digest(cell.recipe.identity(), self._rows_digest)
        heard = _read(path)
        if heard and heard.identity != identity:
            raise KeenearError(
                f"{path.parent} holds a run with other settings or data; choose another --out."
            )
        if not heard:
            heard = _Heard(identity=identity, outcomes=_hear(self._train(cell), {}))
            self._write(heard, path)
        return cell.run(heard.outcomes)

    def final(self, cell: Cell) -> Run:
        """Write a run's model folder, and score it with its n-gram models."""
        folder = self._folder / cell.folder
        identity = digest(cell.recipe.model_dump_json(), self._rows_digest)
        heard = _read(folder / FINAL_FILE)
        if not (heard and heard.identity == identity and (folder / INFO_FILE).exists()):
            self._team.reporter.say(f"Writing the recommended model {cell.folder}.")
            trained = self._train(cell)
            ngrams = choose_ngrams(trained.feeder, trained.data)
            heard = _Heard(identity=identity, outcomes=_hear(trained, ngrams))
            if self._team.leads:
                publish(trained.feeder, trained.data, trained.plan, ngrams, folder)
            self._write(heard, folder / FINAL_FILE)
        return cell.run(heard.outcomes)

    def drop_beaten_checkpoints(self, runs: Sequence[Run]) -> None:
        """A large model's checkpoint takes 10 GB, and a grid has dozens."""
        leading = {run.folder for run in recommend(runs).values()}
        for run in runs:
            if self._team.leads and run.folder not in leading:
                (self._folder / run.folder / CHECKPOINT_FILE).unlink(missing_ok=True)

    def _train(self, cell: Cell) -> Trained:
        folder = self._folder / cell.folder
        folder.mkdir(parents=True, exist_ok=True)
        self._team.forget_networks()
        team = replace(self._team, reporter=Reporter(folder, self._team.leads))
        return train_network(cell.recipe, self._rows, folder, team, all_splits=True)

    def _write(self, heard: _Heard, path: Path) -> None:
        if self._team.leads:
            write_whole(path, heard.model_dump_json())
        self._team.accelerator.wait_for_everyone()


def _read(path: Path) -> _Heard | None:
    try:
        return _Heard.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def _hear(trained: Trained, ngrams: Ngrams) -> list[Outcome]:
    feeder, data = trained.feeder, trained.data
    searches = {language: BeamSearch(*own) for language, own in ngrams.items()}

    def hear(clips: Sequence[Clip]) -> Iterable[Hearing]:
        if not searches:
            return feeder.hear(clips)
        outputs = zip(clips, feeder.log_probs(clips), strict=True)
        return (read_ctc(own, feeder.vocabulary, searches.get(c.language)) for c, own in outputs)

    provenance = provenance_of(data, feeder.recipe.zero_shot)
    hearings = feeder.team.share(hear, clips_of(data.held_out), "Transcribing")
    return [
        provenance.outcome(
            recording.row,
            " ".join(hearing.text for hearing in own),
            sum(hearing.looped for hearing in own),
            feeder.recipe.data.strip_tone_marks,
        )
        for recording, own in by_recording(data.held_out, hearings)
    ]
