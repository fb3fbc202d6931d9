"""Questions about past runs: queries, reports and the figures of Insights."""

from msgspec.structs import replace

from tipeline.db.database import Store
from tipeline.db.models.runs import RunRecord
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.paging import PAGE_SIZE, Page
from tipeline.db.times import now
from tipeline.features.insights import exports, queries, statistics
from tipeline.features.insights.dictionary import ViewInfo
from tipeline.features.insights.digest import digest
from tipeline.features.insights.periods import period_start
from tipeline.features.insights.queries import Query, QueryResult
from tipeline.features.insights.saved_queries import EXAMPLES, NamedQuery, SavedQuestion
from tipeline.features.insights.statistics import FailureLine, PeriodStatistics, SlowStep
from tipeline.features.runs.history.lookup import find_run
from tipeline.features.runs.history.report import run_report
from tipeline.rpc import operation
from tipeline.sdk.errors import choices_hint
from tipeline.workflow.problems import UserError


class Insights:
    """`since` is in words, such as yesterday or 7d. `flow` is a workflow's name, in any letter case, or identifier."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @operation("view")
    def query(self, query: Query) -> QueryResult:
        if query.flow:
            query = replace(query, flow=self._flow_name(query.flow))
        return queries.ask(self._store.home, query)

    @operation("view")
    def export(self, answer: QueryResult, kind: exports.Format) -> bytes:
        return exports.export(answer, kind)

    @operation("view")
    def views(self) -> list[ViewInfo]:
        return queries.views(self._store.home)

    @operation("view")
    def report(self, run: str = "last", flow: str | None = None) -> str:
        """Returns a run's report in Markdown. With `flow`, the run is that workflow's latest."""
        with self._store.reading():
            if flow is None:
                return run_report(find_run(run))
            runs = RunRecord.select().where(RunRecord.flow_name == self._flow_name(flow), RunRecord.preview == 0)
            if (latest := runs.order_by(RunRecord.started_at.desc()).first()) is None:
                raise UserError(f"“{flow}” has not run yet.")
            return run_report(latest)

    @operation("view")
    def digest(self, since: str, flow: str | None = None) -> str:
        """Returns the digest of the period, in Markdown."""
        with self._store.reading():
            return digest(period_start(since), flow and self._flow_name(flow))

    @operation("view")
    def overview(self, since: str, flow: str | None = None) -> PeriodStatistics:
        return statistics.overview(self._store, period_start(since), flow and self._flow_name(flow), now())

    @operation("view")
    def failures(
        self, since: str, flow: str | None = None, offset: int = 0, limit: int = PAGE_SIZE
    ) -> Page[FailureLine]:
        """Lists the failures of the period, newest first."""
        return statistics.failures(self._store, period_start(since), flow and self._flow_name(flow), offset, limit)

    @operation("view")
    def slowest(self, since: str, flow: str | None = None) -> list[SlowStep]:
        return statistics.slowest(self._store, period_start(since), flow and self._flow_name(flow))

    @operation("view")
    def slowest_result(self, key: int) -> int | None:
        """Returns the id of the step's slowest execution within its run. `key` is a `SlowStep.key`."""
        return statistics.slowest_result(self._store, key)

    @operation("view")
    def workflows(self) -> list[str]:
        """Returns the names of the workflows that have runs."""
        with self._store.reading():
            names = RunRecord.select(RunRecord.flow_name).where(RunRecord.preview == 0).distinct()
            return sorted((run.flow_name for run in names), key=str.casefold)

    @operation("view")
    def questions(self) -> list[NamedQuery]:
        """Returns the user's saved queries, then the examples."""
        with self._store.reading():
            saved = SavedQuestion.select().order_by(SavedQuestion.name)
            return [*(NamedQuery(row.name, row.sql, saved=True) for row in saved), *EXAMPLES]

    @operation("admin")
    def save_question(self, name: str, sql: str) -> None:
        """Saves a query under a name, replacing any saved query of that name."""
        if not name.strip():
            raise UserError("Give the question a name.")
        self.query(Query(sql, limit=0))
        with self._store.writing():
            SavedQuestion.insert(name=name.strip(), sql=sql).on_conflict_replace().execute()

    @operation("admin")
    def remove_question(self, name: str) -> None:
        with self._store.writing():
            SavedQuestion.delete().where(SavedQuestion.name == name).execute()

    def _flow_name(self, flow: str) -> str:
        with self._store.reading():
            if RunRecord.select(RunRecord.id).where(RunRecord.flow_name == flow).exists():
                return flow
            installed = {
                task.identifier: task.name
                for task in WorkflowRecord.select(WorkflowRecord.identifier, WorkflowRecord.name)
            }
            names = list(dict.fromkeys([*self.workflows(), *installed.values()]))
        wanted = flow.strip().casefold()
        found = installed.get(flow) or next((name for name in names if name.casefold() == wanted), None)
        if found is None:
            raise UserError(f"There is no workflow “{flow}”. {choices_hint(flow, names)}")
        return str(found)
