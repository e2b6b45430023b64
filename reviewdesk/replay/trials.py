"""A replay's trials: each arm and run is a bench of its own, with a fresh home, log and bank."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from reviewdesk.app import Options, Workbench, refuse
from reviewdesk.config import Config
from reviewdesk.errors import Unavailable
from reviewdesk.events import Event, Progress
from reviewdesk.hindsight.setup import asked_for, open_memory
from reviewdesk.replay.folder import ReplayFolder
from reviewdesk.replay.scores import ARMS, Arm, Merged, Result, Score, Setting, result
from reviewdesk.replay.step import decide_all, play
from reviewdesk.store.log.log import open_log
from reviewdesk.text import one_line


class Trial(NamedTuple):
    arm: Arm
    run: int

    def __str__(self) -> str:
        return f"{self.arm.name.replace(' ', '-')}-{self.run}"


class Replay:
    def __init__(
        self, config: Config, options: Options, setting: Setting, folder: ReplayFolder, keep_going: bool
    ) -> None:
        self._config = config
        self._options = options
        self._setting = setting
        self._keep_going = keep_going
        self._folder = folder

    @property
    def total(self) -> int:
        return len(ARMS) * self._setting.runs * len(self._setting.pulls)

    @property
    def done(self) -> int:
        return sum(len(self._scores(trial)) for trial in self._trials())

    async def run(self, show: Callable[[Event], None]) -> list[Result]:
        for trial in self._trials():
            async with contextlib.aclosing(self._bench(trial)) as bench:
                for pull in self._setting.pulls[len(self._scores(trial)) :]:
                    self._scores(trial).append(await self._step(bench, trial, pull, show))
                    self._folder.save()
        runs = range(1, self._setting.runs + 1)
        return [result(arm, [self._scores(Trial(arm, run)) for run in runs]) for arm in ARMS]

    async def delete_banks(self) -> None:
        for trial in self._trials():
            config, team = self._bench(trial).config, self._team(trial)
            exchange = open_memory(config, team, open_log(config, team), asked_for).exchange
            if exchange and trial.arm.recall and self._scores(trial):
                async with contextlib.aclosing(exchange.bank) as bank:
                    try:
                        await bank.delete()
                    except Unavailable as error:  # The result is worth more than a tidy server.
                        print(one_line(f"The bank of {team} is left behind. {error}"), file=sys.stderr)

    async def _step(
        self, bench: Workbench, trial: Trial, pull: Merged, show: Callable[[Event], None]
    ) -> Score:
        step = Progress("replay", f"{trial.arm.name}, run {trial.run}, {pull}", self.done, self.total)

        def tell(event: Event) -> None:
            if isinstance(event, Progress) and event.until:
                show(step._replace(text=f"{step.text}: {event.text}", until=event.until))

        show(step)
        review = bench.review(bench.load_whole(pull.commit), refuse)
        await play(review, trial.arm, tell)
        if review.incomplete and not self._keep_going:
            cause = next(problem.text for problem in review.problems if problem.incomplete)
            raise Unavailable(f"The review of {pull} is incomplete (--keep-going scores it anyway). {cause}")
        return decide_all(review, f"{trial.run} {pull.commit}", self._setting.slip)

    def _trials(self) -> Iterator[Trial]:
        return (Trial(arm, run) for run in range(1, self._setting.runs + 1) for arm in ARMS)

    def _scores(self, trial: Trial) -> list[Score]:
        return self._folder.scores.trials.setdefault(str(trial), [])

    def _team(self, trial: Trial) -> str:
        return f"replay-{self._folder.scores.name}-{trial}"

    def _bench(self, trial: Trial) -> Workbench:
        config = self._config._replace(home=self._folder.home(str(trial)))
        return Workbench(config, self._options._replace(team=self._team(trial)))
