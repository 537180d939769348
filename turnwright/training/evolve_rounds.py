"""`evolve`: rounds of finding failures, aiming data at them, training, and promoting what improves.

Every step leaves its result in the folder, and is skipped or resumed when the command is run again. Fresh tasks of the
train split say what to aim at, and the validation split says what to keep. The test split is first played when the
rounds are over, and nothing reads its result.

A probe's failures steer its round in three ways: its pool of weaknesses is aimed at, the domains of a mix are weighted,
and the teacher writes new workflows. The best model's failures can also become advice for its prompt.
"""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from turnwright.domains.domain import Domain
from turnwright.errors import InputError
from turnwright.files import read_document, write_text, writing
from turnwright.generators import weaknesses
from turnwright.generators.hint_gaps import domain_shares, mended_shares
from turnwright.generators.weaknesses import RequestCase, cases_of, groups
from turnwright.models.roles import ModelSpec
from turnwright.schemas.base import Json, Split, digest
from turnwright.schemas.reading import ReaderScore
from turnwright.schemas.recipe import Recipe
from turnwright.schemas.results import (
    Advice,
    Evaluation,
    Evolution,
    FinalScores,
    GeneralCheck,
    NewWorkflow,
    Revision,
    Round,
    Scores,
    Weakness,
    outlines,
)
from turnwright.store.evolution_folder import EvolutionFolder
from turnwright.store.gates import Unfinished
from turnwright.store.privacy import public_text
from turnwright.store.report.page import write_evolution_report
from turnwright.store.result_files import model_label, read_result
from turnwright.store.run_folder import RunFolder
from turnwright.training import evolve_settings
from turnwright.training.episode_reader import is_same_model
from turnwright.training.evolve_advice import revised_advice
from turnwright.training.evolve_workflows import NothingWritten, new_workflows, with_workflows
from turnwright.training.scores import compared, since

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Commands:
    """`generate`, `eval` and `train`, each of which resumes from its own files, and the test of a reader."""

    generate: Callable[[evolve_settings.Settings], object]
    evaluate: Callable[[Path, evolve_settings.Settings], object]
    train: Callable[[Path, evolve_settings.Settings], object]
    qualify: Callable[[Path, evolve_settings.Settings], ReaderScore]


class Evolver:
    def __init__(
        self,
        recipe: Recipe,
        domains: Sequence[Domain],
        folder: EvolutionFolder,
        record: Evolution,
        commands: Commands,
        chosen: Mapping[str, ModelSpec],
    ) -> None:
        """`chosen` are the recipe's models, by side. Its reader is the one that `reader_of` gives."""
        self._recipe, self._domains, self._folder, self._commands = recipe, domains, folder, commands
        self._reader, self._teacher = chosen.get("reader"), chosen.get("agent")
        self.record = record

    @property
    def numbers_left(self) -> range:
        return range(sum(one.promoted is not None for one in self.record.rounds) + 1, self._recipe.evolve.rounds + 1)

    def model(self, number: int) -> str:
        assert self._recipe.student
        return str(self._folder.model(number)) if number else self._recipe.student

    def save(self, **changes: Json) -> None:
        self.record = self.record.model_copy(update=changes)
        with writing():
            self._folder.save(self.record)
            self._folder.tidy(self.record)
            write_evolution_report(self._folder, self.record)

    def begin(self) -> None:
        if not self.record.baseline:
            self._held_out(self._folder.validation, "validation", self._recipe.evolve.validation)
        self._test_the_reader()
        if not self.record.baseline:
            log.info("Scoring the student on the validation split")
            self.save(baseline=_scores(self._scored(0, self._folder.validation, "validation")))

    def _test_the_reader(self) -> None:
        """Every round has the same one, or none."""
        is_needed = evolve_settings.names_a_reader(self._recipe) or self.record.reader is not None
        if self._reader and (is_needed or not self.record.baseline):
            settings = evolve_settings.for_reader(self._reader) | {"vllm": self._recipe.vllm}
            score = self._commands.qualify(self._folder.validation, settings)
            if score.qualified:
                self.save(reader=score)
                return
            if is_needed:
                raise InputError(f"{score} Name a stronger reader, or none to score actions alone.")
            log.warning("%s", score)
        self._reader = None
        log.warning("There is no reader, so prose is not checked, and promotion goes by actions^1.")

    def play_round(self, number: int) -> None:
        recipe, folder, start = self._recipe, self._folder, self.record.best
        if len(self.record.rounds) < number:
            log.info("Round %d: looking for failures", number)
            self.save(rounds=(*self.record.rounds, self._planned(number)))
        if (plan := self.record.rounds[-1]).conversations is None:
            log.info("Round %d: generating", number)
            data, grown = folder.data(number), self._grown(number)
            self._commands.generate(evolve_settings.for_data(grown, data, plan, self.model(start), self._coaching()))
            self._update(**_counted(plan, data))
        if recipe.evolve.method == "dpo" and not RunFolder(folder.data(number)).read_manifest().counts.preferences:
            log.warning("Round %d: no wrong turn gave a preference pair, so there is nothing to train on.", number)
            self._update(promoted=False)
            return
        if not folder.result(folder.validation, f"round-{number}").exists():
            log.info("Round %d: training", number)
            own = evolve_settings.for_training(recipe, number, self.model(start), folder.model(number), self._reader)
            self._commands.train(folder.data(number), own)
        before, after = (self._scored(which, folder.validation, "validation") for which in (start, number))
        gain, general = compared(after, before), self._general(number)
        if lost := bool(general and general.lost):
            log.warning("Round %d: %s", number, general)
        promoted = improves(gain, recipe.evolve.min_gain) and not lost
        self.record = self.record.model_copy(update={"test": None, "advice": None} if promoted else {})
        self._update(validation=_scores(after), gain=_scores(gain), general=general, promoted=promoted)
        verdict = "promoted" if promoted else "not promoted"
        log.info(
            "Round %d is %s: %s %+.3f, reward %+.3f", number, verdict, gain.measure, _main_score(gain), gain.reward or 0
        )

    def _general(self, number: int) -> GeneralCheck | None:
        """The round's check of general tool calling, taken from the earliest model that was checked."""
        if not (own := read_document(self._folder.model(number) / "training.json").get("general")):
            return None
        own = GeneralCheck.model_validate(own)
        return since(next((one.general for one in self.record.rounds if one.general), own), own)

    def finish(self) -> None:
        run, best, size = self._folder.test, self.record.best, self._recipe.evolve.test
        if self._recipe.evolve.advice and not self.record.advice:
            self.save(advice=self._advice())
        if size and best and not self.record.test:
            log.info("Scoring the first and the last model on the test split")
            self._held_out(run, "test", size)
            first, last = (self._scored(number, run, "test") for number in (0, best))
            self.save(test=FinalScores(first=_scores(first), last=_scores(last), gain=_scores(compared(last, first))))
        if size and (advice := self.record.advice) and advice.kept and not advice.test:
            self._held_out(run, "test", size)
            gain = compared(self._scored(best, run, "test", advice.text), self._scored(best, run, "test"))
            self.save(advice=advice.model_copy(update={"test": _scores(gain)}))
        self.save(status="complete", reason=None)

    def _probed(self, number: int) -> Evaluation:
        """The best model on a round's fresh tasks, which retest the pool of the round before."""
        run, retested = self._folder.probe(number), weaknesses.retest(self._pool(number - 1))
        self._tasks(run, evolve_settings.for_probe(self._grown(number - 1), run, number, retested))
        return self._scored(self.record.best, run, "train")

    def _pool(self, number: int) -> tuple[Weakness, ...]:
        return self.record.rounds[number - 1].pool if number else ()

    def _written(self, number: int) -> list[NewWorkflow]:
        return [workflow for one in self.record.rounds[:number] for workflow in one.workflows]

    def _grown(self, number: int) -> Recipe:
        """With the workflows of that round and those before it."""
        return with_workflows(self._recipe, self._domains, self._written(number))

    def _planned(self, number: int) -> Round:
        recipe, settings, probe = self._recipe, self._recipe.evolve, self._probed(number)
        is_aimed = bool(settings.aimed_share and probe.failures)
        hinted, gap, mended = None, None, {}
        if is_aimed and settings.hinted_probe:
            hinted = self._scored(self.record.best, self._folder.probe(number), "train", hinted=True)
            gap = _scores(compared(hinted, probe))
            mended = mended_shares(probe, hinted) if gap.rose_clearly("reward") else {}
        cases = cases_of(probe, mended)
        pool, retired = weaknesses.renewed(self._pool(number - 1), cases, settings, number)
        written, why_none = self._new_workflows(number, pool, probe) if is_aimed else ([], "")
        usual = dict(zip((domain.name for domain in self._domains), recipe.shares, strict=True))
        return Round(
            number=number,
            probe=_scores(probe),
            groups=tuple(groups(cases)),
            pool=tuple(pool),
            retired=tuple(retired),
            target=weaknesses.aim(pool, settings.aimed_share, evolve_settings.aimed_length(recipe, number), written),
            helpful_errors=max(evolve_settings.ease(recipe, number), recipe.helpful_errors),
            revision=self._revised_coaching(number) if settings.revise_coaching else None,
            hint_gap=gap,
            domains=tuple(domain_shares(usual, probe, hinted, mended, settings.aimed_share) if len(usual) > 1 else ()),
            workflows=tuple(written),
            no_workflows=why_none,
        )

    def _new_workflows(self, number: int, pool: Sequence[Weakness], probe: Evaluation) -> tuple[list[NewWorkflow], str]:
        """Or why there is none."""
        if not self._recipe.evolve.new_workflows:
            return [], ""
        try:
            written = new_workflows(self._recipe, self._domains, self._written(number - 1), pool, probe)
        except NothingWritten as why:
            log.warning("Round %d writes no workflow. %s", number, why)
            return [], public_text(str(why))
        for one in (one for one in written if one.dropped):
            log.warning("Round %d: the teacher's workflow %s failed its tests: %s", number, one.name, one.dropped)
        return written, ""

    def _coaching(self) -> str:
        kept = [one.revision.text for one in self.record.rounds if one.revision and one.revision.kept]
        return kept[-1] if kept else self._recipe.coaching

    def _revised_coaching(self, number: int) -> Revision | None:
        def taught(run: Path, split: Split, coaching: str) -> Evaluation:
            own, reader = teacher_of(self._recipe) | {"coaching": coaching}, self._reader
            is_its_own = reader and self._teacher and is_same_model(reader.name, self._teacher.name)
            return self._played(run, split, f"teacher-{digest(own)[:8]}", own, None if is_its_own else reader)

        return self._revision(taught, self._coaching(), number, self._folder.draft_coaching(number))

    def _advice(self) -> Advice | None:
        """It costs tokens in every request of the deployed model, so its gain must be clear of chance."""
        best = self.record.best
        log.info("Writing advice for the best model")
        self._probed(best + 1)  # the first that this model played, or is to play if more rounds follow
        tried = self._revision(partial(self._scored, best), "", best + 1, self._folder.draft_advice(best))
        if not (tried and tried.gain):
            log.warning("There is no advice: the best model failed nothing, or the teacher wrote none.")
            return None
        return Advice(**dict(tried) | {"kept": tried.kept and tried.gain.rose_clearly(tried.measure)}, round=best)

    def _revision(
        self, played: Callable[[Path, Split, str], Evaluation], old: str, probe: int, draft: Path
    ) -> Revision | None:
        """Written from a model's failures on a probe, and judged on validation tasks, which its writer never read."""
        if not draft.exists():
            text = revised_advice(self._recipe, old, played(self._folder.probe(probe), "train", old))
            with writing():
                write_text(draft, text)
        if (new := draft.read_text("utf-8")) == old:
            return None
        before, after = (played(self._folder.validation, "validation", text) for text in (old, new))
        gain = _scores(compared(after, before))
        scores = {"before": _main_score(before), "after": _main_score(after)}
        rises = _main_score(gain) > self._recipe.evolve.min_gain
        return Revision(text=new, **scores, kept=rises, measure=after.measure, gain=gain)

    def _held_out(self, run: Path, split: Split, n: int) -> None:
        self._tasks(run, evolve_settings.for_tasks(self._recipe, run, split, n))

    def _tasks(self, run: Path, own: evolve_settings.Settings) -> None:
        """A set of tasks is final once it has been played. A small split may run out of different ones."""
        if any(self._folder.result(run, "any").parent.glob("*.json")):
            return
        try:
            self._commands.generate(own)
        except Unfinished as error:
            counts = error.manifest.counts
            repeats = sum(count for reason, count in counts.rejection_reasons.items() if "duplicate" in reason)
            if not 0 < counts.kept < repeats:
                raise
            log.warning("%s holds only %d different tasks, of the %d that were asked for.", run, counts.kept, own["n"])

    def _scored(self, number: int, run: Path, split: Split, advice: str = "", hinted: bool = False) -> Evaluation:
        own = {"model": self.model(number), "endpoint": self._recipe.student_endpoint}
        name = f"round-{number}" + f"-advice-{digest(advice)[:8]}" * bool(advice) + "-hinted" * hinted
        return self._played(run, split, name, own | {"coaching": advice, "hinted": hinted}, self._reader)

    def _played(
        self, run: Path, split: Split, name: str, own: evolve_settings.Settings, reader: ModelSpec | None
    ) -> Evaluation:
        """A result that other checks made is played again, since it is going to be compared."""
        if (file := self._folder.result(run, name)).exists():
            saved = read_result(file, Evaluation)
            if not saved.is_earlier and (saved.reader and saved.reader.model) == (reader and model_label(reader.name)):
                return saved
        shared = evolve_settings.for_evaluation(self._recipe, split) | evolve_settings.for_reader(reader)
        self._commands.evaluate(run, shared | ({} if reader else {"user": "scripted"}) | own | {"out": str(file)})
        return read_result(file, Evaluation)

    def _update(self, **changes: Json) -> None:
        self.save(rounds=(*self.record.rounds[:-1], self.record.rounds[-1].model_copy(update=changes)))


def improves(gain: Scores, min_gain: float) -> bool:
    """The reward breaks a tie, as between two models that pass nothing yet."""
    passes, reward = _main_score(gain), gain.reward or 0
    return passes > min_gain or (passes == min_gain == 0 and reward > 0)


def _main_score(scores: Scores) -> float:
    """pass^1, or with no reader actions^1."""
    return scores.value(scores.measure) or 0


def _scores(scores: Scores) -> Scores:
    return Scores.model_validate(scores.model_dump(include=set(Scores.model_fields)))


def _counted(plan: Round, run: Path) -> dict[str, Json]:
    """The round's parts that say what its data holds."""
    folder = RunFolder(run)
    holding, tasks = Counter[tuple[str, ...]](), 0
    for _, task in folder.with_tasks(folder.read_manifest()):
        whole, tasks = outlines(task.requests), tasks + 1
        cases = [RequestCase(task.domain, whole[: place + 1]) for place in range(len(whole))]
        held = {one.key for one in plan.pool if any(case.holds(one) for case in cases)}
        holding.update(held | {(task.domain, "workflow", one.workflow) for one in whole})

    def share(*key: str) -> dict[str, float]:
        return {"in_data": round(holding[key] / tasks, 4)}

    return {
        "conversations": tasks,
        "pool": tuple(one.model_copy(update=share(*one.key)) for one in plan.pool),
        "workflows": tuple(one.model_copy(update=share(one.domain, "workflow", one.name)) for one in plan.workflows),
    }


def teacher_of(recipe: Recipe) -> dict[str, Json]:
    return recipe.model_dump(include={"model", "base_url", "api_key_env", *["endpoint"] * bool(recipe.endpoint)})
