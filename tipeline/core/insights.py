"""Questions about past runs: queries, reports and the figures of Insights."""

from msgspec.structs import replace

from tipeline.core.operations import Operations
from tipeline.history import exports, figures, queries
from tipeline.history.dictionary import ViewInfo
from tipeline.history.digest import digest
from tipeline.history.figures import FailureLine, Overview, SlowStep
from tipeline.history.periods import period_start
from tipeline.history.queries import Answer, Query
from tipeline.history.questions import EXAMPLES, Question, SavedQuestion
from tipeline.history.report import run_report
from tipeline.history.runs import find_run
from tipeline.sdk.errors import choices_hint
from tipeline.store.library import Task
from tipeline.store.paging import PAGE_SIZE, Page
from tipeline.store.records import now
from tipeline.store.runs import Pipeline
from tipeline.workflow.problems import Refusal


class Insights(Operations):
    """`since` is in words, such as yesterday or 7d. `flow` is a workflow's name, in any letter case, or identifier."""

    def query(self, query: Query) -> Answer:
        if query.flow:
            query = replace(query, flow=self._flow_name(query.flow))
        return queries.ask(self._store.home, query)

    def export(self, answer: Answer, kind: exports.Format) -> bytes:
        return exports.export(answer, kind)

    def views(self) -> list[ViewInfo]:
        return queries.views(self._store.home)

    def report(self, run: str = "last", flow: str | None = None) -> str:
        """In Markdown. With `flow`, of that workflow's latest run."""
        with self._store.reading():
            if flow is None:
                return run_report(find_run(run))
            runs = Pipeline.select().where(Pipeline.flow_name == self._flow_name(flow), Pipeline.preview == 0)
            if (latest := runs.order_by(Pipeline.started_at.desc()).first()) is None:
                raise Refusal(f"“{flow}” has not run yet.")
            return run_report(latest)

    def digest(self, since: str, flow: str | None = None) -> str:
        """In Markdown."""
        with self._store.reading():
            return digest(period_start(since), flow and self._flow_name(flow))

    def overview(self, since: str, flow: str | None = None) -> Overview:
        return figures.overview(self._store, period_start(since), flow and self._flow_name(flow), now())

    def failures(
        self, since: str, flow: str | None = None, offset: int = 0, limit: int = PAGE_SIZE
    ) -> Page[FailureLine]:
        """Newest first."""
        return figures.failures(self._store, period_start(since), flow and self._flow_name(flow), offset, limit)

    def slowest(self, since: str, flow: str | None = None) -> list[SlowStep]:
        return figures.slowest(self._store, period_start(since), flow and self._flow_name(flow))

    def slowest_result(self, key: int) -> int | None:
        """The slowest execution of a slow step within its run."""
        return figures.slowest_result(self._store, key)

    def workflows(self) -> list[str]:
        """The names that have runs."""
        with self._store.reading():
            names = Pipeline.select(Pipeline.flow_name).where(Pipeline.preview == 0).distinct()
            return sorted((run.flow_name for run in names), key=str.casefold)

    def questions(self) -> list[Question]:
        """The user's own, then the examples."""
        with self._store.reading():
            saved = SavedQuestion.select().order_by(SavedQuestion.name)
            return [*(Question(row.name, row.sql, saved=True) for row in saved), *EXAMPLES]

    def save_question(self, name: str, sql: str) -> None:
        """Replaces one of the same name."""
        if not name.strip():
            raise Refusal("Give the question a name.")
        self.query(Query(sql, limit=0))
        with self._store.writing():
            SavedQuestion.insert(name=name.strip(), sql=sql).on_conflict_replace().execute()

    def remove_question(self, name: str) -> None:
        with self._store.writing():
            SavedQuestion.delete().where(SavedQuestion.name == name).execute()

    def _flow_name(self, flow: str) -> str:
        with self._store.reading():
            if Pipeline.select(Pipeline.id).where(Pipeline.flow_name == flow).exists():
                return flow
            installed = {task.identifier: task.name for task in Task.select(Task.identifier, Task.name)}
            names = list(dict.fromkeys([*self.workflows(), *installed.values()]))
        wanted = flow.strip().casefold()
        found = installed.get(flow) or next((name for name in names if name.casefold() == wanted), None)
        if found is None:
            raise Refusal(f"There is no workflow “{flow}”. {choices_hint(flow, names)}")
        return str(found)
