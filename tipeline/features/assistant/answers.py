"""Works out the answer to one request. This only reads and proposes: nothing is run, scheduled or installed."""

from collections.abc import Callable

from tipeline.db.database import Store
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.settings import read_setting
from tipeline.db.times import now
from tipeline.features.assistant import drafts, explanations, forms, history, workflow_choice
from tipeline.features.assistant.candidates import find_actions, find_workflows
from tipeline.features.assistant.conversation import Conversation
from tipeline.features.assistant.privacy import Veiled, hidden_fields, home_redactor
from tipeline.features.assistant.schemas import Candidate, Proposal, Request
from tipeline.features.assistant.timing import split_timing
from tipeline.features.hubs.schemas import FULL_RIGHTS
from tipeline.features.hubs.service import Hubs
from tipeline.features.insights.exports import as_objects
from tipeline.features.insights.queries import QueryResult
from tipeline.features.insights.service import Insights
from tipeline.features.language_models.endpoints import chosen_endpoint
from tipeline.features.runs.details import RunDetails
from tipeline.features.runs.schemas import FailureRow, RunResult
from tipeline.features.runs.service import Runs
from tipeline.features.schedules.service import Schedules
from tipeline.features.workflows.actions import Actions
from tipeline.features.workflows.gallery import Gallery
from tipeline.features.workflows.service import Workflows
from tipeline.sdk import StepError, Value, display, is_empty
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.model import Catalog
from tipeline.workflow.problems import UserError

_OTHERS = 3
_ROWS_SENT = 20
_ENDINGS = {
    "success": "is done",
    "partial": "is partly done",
    "paused": "is waiting for you",
    "failed": "failed",
    "canceled": "was canceled",
    "interrupted": "was interrupted",
}


class Answering:
    """Each public method fills in `request`, or raises. `check` raises once the request is canceled."""

    def __init__(
        self,
        store: Store,
        catalog: Catalog,
        actions: Actions,
        workflows: Workflows,
        gallery: Gallery,
        runs: Runs,
        run_details: RunDetails,
        insights: Insights,
        schedules: Schedules,
        hubs: Hubs,
        request: Request,
        check: Callable[[], object],
    ) -> None:
        self._store = store
        self._catalog = catalog
        self._actions = actions
        self._workflows = workflows
        self._gallery = gallery
        self._runs = runs
        self._run_details = run_details
        self._insights = insights
        self._schedules = schedules
        self._hubs = hubs
        self._request, self._details, self._check = request, request.details, check
        with store.reading():
            self._redactor = home_redactor(store, WorkflowRecord.get_or_none(WorkflowRecord.identifier == request.task))
            endpoint, seconds = chosen_endpoint(store), read_setting(store, "aiSeconds")
        self._model = Conversation(endpoint, self._redactor, seconds, check, self._details.sent) if endpoint else None

    def answer(self) -> None:
        prompt = self._request.prompt
        if history.is_common(prompt):
            return self._about_history(common=True)
        try:
            wish = split_timing(prompt, now())[0]
        except UserError:  # The prompt may be a question: "how many items each month". If not, `propose` refuses it.
            wish = prompt
        matches, unmatched = find_workflows(self._store, self._gallery, self._hubs, wish)
        self._details.others = matches[:_OTHERS]
        if self._model is None:
            if not matches:
                return self._say("No workflow matches these words. With a model, the assistant could draft one.")
            choice = matches[0]
        elif (chosen := workflow_choice.choose(self._model, self._veiled(wish).text, matches + unmatched)) == "history":
            return self._about_history(common=False)
        elif chosen == "new":
            return self._draft(self._model, wish)
        else:
            choice = chosen
        self._details.others = [other for other in matches if other != choice][:_OTHERS]
        return self.propose(choice)

    def propose(self, workflow: Candidate) -> None:
        self._request.task, self._request.workflow = None, workflow.name
        if workflow.place != "installed":
            return self._propose_install(workflow)
        wish, timing = split_timing(self._request.prompt, now())
        self._request.task = workflow.key
        with self._store.reading():
            self._redactor.hide_fields(
                hidden_fields(WorkflowRecord.get_or_none(WorkflowRecord.identifier == workflow.key))
            )
        variables = self._workflows.inputs(workflow.key)
        inputs, self._details.notes = forms.fill(wish, variables, self._model, self._veiled(wish))
        if missing := [v.title for v in variables if v.required and is_empty(inputs.get(v.name, v.value))]:
            self._details.notes.append(f"Still to fill in: {', '.join(missing)}.")
        if timing is None:
            return self._say(f"Run “{workflow.name}”?", Proposal("run", workflow, inputs))
        preview = self._schedules.preview(timing, count=3)
        times = [f"{moment.astimezone():%a %Y-%m-%d %H:%M}" for moment in preview.times]
        proposal = Proposal("schedule", workflow, inputs, timing, [f"Next: {', '.join(times)}"])
        return self._say(f"Schedule “{workflow.name}”: {preview.description}?", proposal)

    def report(self) -> None:
        """Wait for the run that the user has confirmed, and answer from its outputs."""
        assert self._request.run
        while not self._runs.has_ended(self._request.run, 0.2):
            self._check()
        result = self._runs.get(self._request.run)
        outputs = self._redactor.preview(result.outputs)
        self._say(_outcome(result))
        if outputs:
            titles = self._titles()
            self._details.rows = QueryResult(["Result", "Value"], [[titles.get(k, k), v] for k, v in outputs.items()])
            facts = {"outcome": self._request.answer, "outputs": outputs}
            self._remark(lambda model: history.in_words(model, self._request.prompt, facts))

    def explain(self, failure: FailureRow) -> None:
        assert self._request.run
        run, timeline = self._request.run, self._run_details
        self._say(explanations.from_the_record(failure))
        if self._model is None:
            self._details.notes = ["This is what the run recorded. A model could add what the data suggests."]
            return
        detail = timeline.detail(run, f"a{failure.step_result}") if failure.step_result else None
        variables: dict[str, Value] = {variable.name: variable.value for variable in timeline.variables(run)}
        simple = self._redactor.preview({k: v for k, v in variables.items() if not isinstance(v, list | dict)})
        item, workflow = detail and self._redactor.preview(detail.item_value), self._request.workflow or ""
        self._remark(lambda model: explanations.by_model(model, workflow, failure, item, simple))

    def _about_history(self, *, common: bool) -> None:
        home, question, self._details.others = self._store.home, self._request.prompt, []
        found = history.answer_common(home, question, self._insights.workflows(), now()) if common else None
        if found is None:
            if self._model is None:
                raise UserError(
                    "Without a model, the periods that are understood are today, yesterday, last night, this or last "
                    "week or month, and the last few hours, days or weeks."
                )
            found = history.query_by_model(self._model, home, question, now())
            facts = {"query": found.answer, "first rows": self._redactor.preview(as_objects(found.rows)[:_ROWS_SENT])}
            self._remark(lambda model: history.in_words(model, question, facts))
        self._details.rows, self._details.query = found.rows, found.sql
        self._say(found.answer)

    def _propose_install(self, workflow: Candidate) -> None:
        if workflow.hub is None:
            return self._say(f"Add “{workflow.name}” from the templates?", Proposal("install", workflow))
        offer = self._hubs.offer(workflow.hub, "task", workflow.key)
        lines = [f"It may {access.words}." for access in offer.access] or ["It works in its own folder only."]
        self._details.notes = [FULL_RIGHTS] * any(access.unlimited for access in offer.access)
        proposal = Proposal("install", workflow, lines=lines, digest=offer.digest)
        return self._say(f"Install “{workflow.name}” from the hub “{offer.item.hub_name}”?", proposal)

    def _draft(self, model: Conversation, wish: str) -> None:
        tasks = self._workflows
        document = drafts.draft(
            model, self._veiled(wish), find_actions(self._catalog, self._actions, wish), tasks.validate
        )
        # The titles are the actions' own: a model's label could say anything.
        titles = (self._actions.get(f"{s['group']}.{s['name']}").title for _, s, _ in walk_steps(document))
        lines = [f"{number}. {title}" for number, title in enumerate(titles, 1)]
        self._details.notes = ["A model wrote this, so check it. It cannot be scheduled until you mark it as ready."]
        proposal = Proposal("draft", lines=lines, yaml=tasks.to_yaml(document))
        self._say(f"No workflow fits. Save the draft “{document['name']}”?", proposal)

    def _remark(self, words: Callable[[Conversation], str]) -> None:
        """Adds the model's remark to the answer. If the model fails, the answer is still given, with a note."""
        if self._model:
            try:
                self._details.remark = self._redactor.text(words(self._model))
            except StepError as error:
                self._details.notes.append(f"{error.message} {error.fix}")

    def _say(self, answer: str, proposal: Proposal | None = None) -> None:
        self._request.answer, self._request.status = answer, "proposed" if proposal else "done"
        self._details.proposal = proposal

    def _veiled(self, text: str) -> Veiled:
        return Veiled(text, self._redactor)

    def _titles(self) -> dict[str, str]:
        with self._store.reading():
            task = WorkflowRecord.get_or_none(WorkflowRecord.identifier == self._request.task)
        declared = task.source["pipeline"].get("variables", ()) if task else ()
        return {variable["name"]: display(variable.get("label") or variable["name"]) for variable in declared}


def _outcome(result: RunResult) -> str:
    run, items = result.summary, result.items
    lines = [
        f"“{run.workflow}” {_ENDINGS[run.status]}.",
        items
        and (items.total or not run.question)
        and f"{items.done:,} of {items.total:,} items done" + (f", {items.failed:,} failed." if items.failed else "."),
        run.error,
        run.question and run.question.message,
    ]
    return " ".join(line for line in lines if isinstance(line, str))
