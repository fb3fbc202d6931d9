import json
from pathlib import Path

import pytest

from tests.runs.steps import append, call, each, fail, group, inputs, put, say, step, steps, wait, when
from tipeline.engine.basics.scope import Scope
from tipeline.workflow.problems import UserError


def handled(result):
    return [failure.handled for failure in result.failures]


@pytest.mark.parametrize(("value", "branch"), [("a", "first"), ("b", "second"), ("c", "other")])
def test_one_branch_of_an_if_chain_runs(flows, value, branch):
    chain = steps(
        when("{{ v }}", "eq", "a", say("first")),
        when("{{ v }}", "neq", "c", say("second"), kind="elseIfConditional"),
        step("flow.elseConditional", f"actions: [{say('other')}]"),
    )
    assert flows.said(flows.run(chain, variables=inputs(v="string"), inputs={"v": value})) == [branch]


@pytest.mark.parametrize(("value", "branch"), [("2", "two"), ("7", "other")])
def test_a_switch_runs_the_matching_case(flows, value, branch):
    chain = steps(
        step("flow.switchConditional", f'expression: "{value}"'),
        step("flow.caseConditional", f"match: 1, actions: [{say('one')}]"),
        step("flow.caseConditional", f"match: 2, actions: [{say('two')}]"),
        step("flow.defaultConditional", f"actions: [{say('other')}]"),
    )
    assert flows.said(flows.run(chain)) == [branch]


def test_an_if_that_fails_does_not_fall_into_its_else(flows):
    broken = when("{{ missing }}", "eq", "a", say("if"), more="onError: continue")
    result = flows.run(steps(broken, step("flow.elseConditional", f"actions: [{say('else')}]"), say("after")))
    assert flows.said(result) == ["after"]


def test_loops_break_skip_and_count(flows):
    body = [step("flow.next", more="when: x == 2"), step("flow.break", more="when: x == 4"), say("{{ i }}:{{ x }}")]
    result = flows.run(steps(each("[1, 2, 3, 4, 5]", *body, params="indexVariable: i")))
    assert flows.said(result) == ["0:1", "2:3"]
    assert (result.status, result.items.total, result.items.done) == ("success", 5, 4)


def test_a_while_loop_tests_again_before_each_pass_and_has_a_limit(flows):
    test = 'firstOperand: "{= n =}", compareAs: number, operator: lt, secondOperand: 3'
    count = f"actions: [{put('n', '{= n | plus: 1 =}')}]"
    assert flows.run(steps(step("flow.conditionalLoop", f"{test}, {count}")), variables=inputs(n="number")).outputs == {
        "n": 3
    }
    endless = flows.run(steps(step("flow.conditionalLoop", f"{test}, maxPasses: 7")), variables=inputs(n="number"))
    assert "limit of 7 passes" in endless.summary.error


def test_a_skipped_step_is_recorded_with_its_reason(flows):
    flows.run(steps(say("a", "when: 1 > 2"), say("b", "disabled: true")))
    assert flows.sql("SELECT status, skipped_reason FROM v_steps ORDER BY seq") == [
        ("skipped", "The condition does not hold: 1 > 2"),
        ("skipped", "It is turned off."),
    ]


def test_assignments_are_converted_or_fail(flows):
    result = flows.run(steps(put("n", "12"), put("n", "twelve")), variables=inputs(n="number"))
    assert (result.outputs, result.failures[0].type) == ({"n": 12}, "Business")


def test_previous_is_the_last_result_in_the_block(flows):
    result = flows.run(
        steps(step("math.add", "augend: 1, addend: 2"), say("skipped", "when: false"), say("{{ _previous }}"))
    )
    assert flows.said(result) == ["3"]


def test_changing_one_variable_never_changes_another(flows):
    push = step("array.push", 'array: "{= a =}", value: "{= x =}"', "destination: a")
    body = steps(each("[1, 2]", push), put("b", "{= a =}"), each("[3]", push), each("a", push))
    result = flows.run(body, variables=inputs(a="array", b="array"))
    assert result.outputs == {"a": [1, 2, 3, 1, 2, 3], "b": [1, 2]}


def push(value, name="a", more=""):
    return step("array.push", f'array: "{{= {name} =}}", value: "{value}"', f"destination: {name}{more}")


@pytest.mark.parametrize(
    ("keeps", "kept"),
    [
        (put("b", "{= a =}"), ["1", "2"]),
        (put("b", "{= _previous =}"), ["1", "2"]),
        (put("b", "{= a | default: 0 =}"), ["1", "2"]),
        (push("{= a =}", "b"), [["1", "2"]]),
        (step("variable.set", 'name: b, value: [{inner: "{= a =}"}]'), [{"inner": ["1", "2"]}]),
        (step("array.push", 'array: "{= a =}", value: "z"', "destination: b"), ["1", "2", "z"]),
    ],
)
def test_a_list_that_another_variable_holds_does_not_grow_with_it(flows, keeps, kept):
    result = flows.run(steps(push("1"), push("2"), keeps, push("3")), variables=inputs(a="array", b="array"))
    assert result.outputs == {"a": ["1", "2", "3"], "b": kept}


def test_a_list_can_be_added_to_itself(flows):
    result = flows.run(steps(push("1"), push("{= a =}"), push("2")), variables=inputs(a="array"))
    assert result.outputs == {"a": ["1", ["1"], "2"]}


def test_a_retry_starts_from_the_list_as_it_was(flows):
    tried = group(push("2"), fail(kind="technical"), more="retry: {times: 2, wait: 0}, onError: continue")
    assert flows.run(steps(push("1"), tried), variables=inputs(a="array")).outputs == {"a": ["1", "2"]}


def test_previous_does_not_grow_in_a_step_that_fails(flows):
    body = steps(push("1"), group(push("2"), fail(), more="onError: continue"), put("b", "{= _previous =}"))
    assert flows.run(body, variables=inputs(a="array", b="array")).outputs == {"a": ["1", "2"], "b": ["1"]}


@pytest.mark.parametrize(
    "body",
    [
        [push("{= x =}")],
        [push("{= a | size =}", more=', when: "a.size < 100"')],
        [push("{= x =}"), put("newest", "{= a | last =}"), say("{{ _previous }}")],
        [push("{= x =}"), step("array.length", 'array: "{= a =}"', "destination: n")],
        [group(push("{= x =}")), when("{{ a.size }}", "eq", "0", say("empty"))],
    ],
)
def test_collecting_in_a_loop_copies_the_list_only_once(flows, monkeypatch, body):
    copies, own = [], Scope.own
    monkeypatch.setattr(Scope, "own", lambda scope, name, copy: copies.append(name) or own(scope, name, copy))
    result = flows.run(steps(each("[1, 2, 3, 4]", *body)), variables=inputs(a="array"))
    assert (len(result.outputs["a"]), copies) == (4, ["a"])


def test_a_cell_that_is_no_number_fails_its_item_and_the_batch_goes_on(flows):
    (flows.folder / "rows.csv").write_text("id,price\nA,2\nB,n/a\nC,4\n")
    body = f"""
        - {step("table.read", "path: rows.csv", "destination: rows")}
        - group: flow
          name: forEachLoop
          onError: nextItem
          params:
            iterable: "{{= rows =}}"
            currentItem: x
            itemLabel: "{{{{ x.id }}}}"
            actions:
              - {put("total", "{= x.price | times: 2 | plus: total =}", "label: Add it")}
    """
    result = flows.run(body, variables=inputs(total="number"))
    (failure,) = result.failures
    assert (result.status, result.outputs) == ("partial", {"total": 12})
    assert (failure.step, failure.item, failure.type, failure.handled) == ("Add it", "B", "Business", "next_item")
    assert "Add it" in flows.text("flow.yaml").splitlines()[failure.details.line - 1]
    assert "n/a" in failure.message
    assert failure.details.columns == ["price"]


def test_a_fallback_makes_a_failure_good_and_continue_does_not(flows):
    mended = fail(f"when: x == 1, fallback: [{say('instead: {{ _error.message }}')}]")
    result = flows.run(steps(each("[1, 2, 3]", mended, fail("when: x == 2, onError: continue"), say("{{ x }}"))))
    assert flows.said(result) == ["instead: No", "1", "2", "3"]
    assert (handled(result), result.items.done, result.items.failed) == (["fallback", "continued"], 2, 1)


def test_continue_on_a_flow_step_absorbs_a_failure_in_its_body(flows):
    result = flows.run(steps(group(fail(), say("inside"), more="onError: continue"), say("after")))
    assert (result.status, flows.said(result), handled(result)) == ("success", ["after"], ["continued"])


def test_a_loop_stops_after_failures_in_a_row(flows):
    loop = each("[1, 2, 3, 4, 5, 6]", fail("when: x != 2"), params="stopAfterFailures: 2", more="onError: nextItem")
    stopped = flows.run(steps(loop))
    assert (stopped.status, stopped.items.failed, stopped.items.done) == ("failed", 3, 1)
    assert "2 items in a row" in stopped.summary.error
    assert flows.resume(stopped).items.failed == 5


def test_only_technical_failures_are_retried(flows):
    flows.run(steps(fail("retry: {times: 2}, onError: continue", kind="technical"), fail("retry: {times: 2}")))
    assert flows.sql("SELECT retries FROM v_failures ORDER BY failure_id") == [(2,), (0,)]


def test_retrying_a_group_of_steps_starts_from_its_variables_and_files_and_sends_nothing_twice(flows, inbox):
    inbox.answer = lambda body: 503 if body == "second" and inbox.attempts.count("second") < 3 else 200
    body = [put("n", "{= n | plus: 1 =}"), append("line;"), inbox.post("first"), inbox.post("second")]
    result = flows.run(steps(group(*body, more="retry: {times: 3}")), variables=inputs(n="number"))
    assert (result.status, result.outputs, result.failures) == ("success", {"n": 1}, [])
    assert (flows.text("out.txt"), inbox.received) == ("line;", ["first", "second"])


def test_a_time_out_fails_its_step_and_no_step_inside_can_absorb_it(flows):
    slow = group(wait(60_000, "onError: continue"), say("inside"), more="label: Slow, timeout: 0.1, onError: continue")
    result = flows.run(steps(wait(60_000, "timeout: 0.1, onError: continue"), slow, say("after")))
    assert (flows.said(result), handled(result)) == (["after"], ["continued", "continued"])
    assert result.failures[1].message == "“Slow” took longer than its limit of 0.1 s."


def test_the_workflow_s_time_out_still_runs_on_error_and_finally(flows):
    result = flows.run(
        steps(wait(60_000)), top="timeout: 0.1", on_error=steps(say("e")), finally_=steps(wait(150), say("f"))
    )
    assert (result.status, flows.said(result), handled(result)) == ("failed", ["e", "f"], ["stopped"])


def test_on_error_runs_once_sees_the_failure_and_cannot_rescue_the_run(flows):
    result = flows.run(
        steps(each("[A]", fail("label: Check", "Wrong")), say("not reached")),
        on_error=steps(fail(), say("{{ _error.step }} {{ _error.item }} {{ _error.message }} {{ _error.type }}")),
        finally_=steps(say("{{ _run.status }} {{ _run.items.failed }}")),
    )
    assert flows.said(result) == ["Check A Wrong Business", "failed 1"]
    assert (result.status, result.summary.error, handled(result)) == ("failed", "Wrong", ["stopped", "continued"])


def test_a_failure_in_finally_fails_the_run(flows):
    result = flows.run(steps(say("a")), finally_=steps(fail(message="Late"), say("b")))
    assert (result.status, result.summary.error, flows.said(result)) == ("failed", "Late", ["a", "b"])
    assert json.loads(Path(result.log_path).read_text())["failure_details"]["section"] == "finally"


def test_stop_ends_only_its_own_workflow(flows):
    flows.write(steps(step("flow.stop"), say("no")), name="inner", finally_=steps(say("inner finally")))
    assert flows.said(flows.run(steps(call("inner"), say("on")))) == ["inner finally", "on"]


def test_a_sub_workflow_has_its_own_variables_and_shares_the_run(flows):
    flows.write(steps(put("n", "{= n | times: 2 =}"), put("own", "inner")), name="inner", variables=inputs(n="number"))
    body = steps(put("own", "outer"), call("inner", "props: {n: '21'}, outputs: {got: n}"), say("{{ got }} {{ own }}"))
    assert flows.said(flows.run(body)) == ["42 outer"]
    assert flows.sql("SELECT count(DISTINCT execution_id), count(subflow) FROM v_steps") == [(1, 2)]


def test_a_failure_in_a_sub_workflow_is_recorded_once_where_it_arose(flows):
    flows.write(steps(fail("label: Deep")), name="inner", on_error=steps(say("inner error")))
    result = flows.run(steps(call("inner", more="label: Call, onError: continue")))
    assert flows.said(result) == ["inner error"]
    assert flows.sql("SELECT step_path, subflow, handled FROM v_failures") == [
        ("flow > Call > Deep", "inner", "continued")
    ]


def test_a_sub_workflow_can_be_named_by_a_template(flows):
    flows.write(steps(say("found")), name="inner")
    assert flows.said(flows.run(steps(put("which", "inner"), step("subtask.exec", 'path: "{{ which }}.yaml"')))) == [
        "found"
    ]


def test_endless_recursion_is_refused_by_name(flows):
    assert "limit of 20 levels" in flows.run(steps(call("flow"))).summary.error


def test_the_deepest_allowed_nesting_runs(processes):
    nested = call("flow")
    for _ in range(49):
        nested = group(nested)
    assert "limit of 20 levels" in processes.run(steps(nested)).summary.error


def test_an_async_sub_workflow_is_a_run_of_its_own(flows):
    flows.write(steps(append("{{ _run.parentId }}")), name="inner")
    parent = flows.run(steps(call("inner", "async: true")))
    child = flows.wait("last")
    assert (child.summary.workflow, child.status, flows.text("out.txt")) == ("inner", "success", parent.identifier)


def test_globals_and_the_environment_reach_templates(flows, monkeypatch):
    monkeypatch.setenv("FROM_PROCESS", "p")
    (flows.folder / ".env").write_text("FROM_PROCESS=hidden\nBESIDE=b\n")
    flows.services.home.env.write_text("BESIDE=hidden\nIN_HOME=h\n")
    flows.run(steps(put("_global.kept", "g")), name="first")
    result = flows.run(
        steps(say("{{ _env.FROM_PROCESS }}{{ _env.BESIDE }}{{ _env.IN_HOME }}{{ _global.kept }}{{ v }}{{ w }}")),
        variables="- {name: v, type: string, valueFromGlobal: kept}\n"
        "- {name: w, type: string, valueFromEnv: UNSET, value: d}",
    )
    assert flows.said(result) == ["pbhggd"]


def test_a_wrong_input_is_refused_and_nothing_is_recorded(flows):
    with pytest.raises(UserError, match="has no input “m”"):
        flows.run(steps(say("a")), variables=inputs(n="number"), inputs={"m": 1})
    assert flows.services.runs.list().total == 0


def test_two_runs_in_one_second_have_two_logs(flows):
    flows.write(steps(say("a")))
    logs = {flows.wait(run).log_path for run in [flows.start() for _ in range(4)]}
    assert len(logs) == 4
    assert all(Path(log).is_file() for log in logs)


def test_history_nests_blocks_under_the_steps_that_opened_them(flows):
    flows.run(steps(say("a"), each("[A, B]", say("{{ x }}"))))
    assert flows.sql("SELECT kind, parent_action_position, iteration, loop_item, status FROM pipeline_block") == [
        ("steps", None, None, None, "done"),
        ("item", 1, 0, "A", "done"),
        ("item", 1, 1, "B", "done"),
    ]
    assert flows.sql("SELECT count(*) FROM journal") == [(0,)]


def test_an_item_whose_name_cannot_be_made_is_known_by_its_number(flows):
    result = flows.run(
        steps(each("[1, n/a]", say("{{ x | plus: 1 }}"), label="{{ x | round }}", more="onError: nextItem"))
    )
    assert (flows.said(result), result.failures[0].item, "item 2" in result.warnings[0]) == (["2"], "(item 2)", True)


def test_a_loop_with_once_does_nothing_if_an_item_has_no_name_to_be_remembered_by(flows):
    result = flows.run(steps(each('[a, " ", c]', say("{{ x }}"), params="once: true")))
    assert (result.status, flows.said(result)) == ("failed", [])
    assert result.summary.error.startswith("Item 2 has no name")


@pytest.mark.parametrize("label", ["{{ x }}", ""])
def test_a_loop_that_is_tried_again_sends_no_pass_again(flows, inbox, label):
    inbox.answer = lambda body: 503 if inbox.attempts == ["A", "B"] else 200
    flows.run(steps(each("[A, B, C]", inbox.post("{{ x }}"), label=label, more="retry: {times: 1}")))
    assert inbox.attempts == ["A", "B", "B", "C"]


@pytest.mark.parametrize(
    "source", ["valueFromGlobal: vat", "valueFromEnv: UNSET", "valueFromGlobal: vat, required: true"]
)
def test_a_source_that_is_not_set_gives_no_zero(flows, source):
    failed = flows.run(steps(say("{{ vat }}")), variables=f"[{{name: vat, type: number, {source}}}]")
    assert (failed.status, "needs a value for “vat”" in failed.summary.error) == ("failed", True)


def test_a_counter_starts_at_zero(flows):
    actions = steps(put("_global.n", "{= n | plus: 1 =}"), say("{{ _global.n }}"))
    assert flows.said(flows.run(actions, variables="[{name: n, type: number, valueFromGlobal: n}]")) == ["1"]
