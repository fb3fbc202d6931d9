from itertools import groupby

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.sample_runs import COPY, add, letters, run
from tipeline.features.runs.history.outline import OutlineView
from tipeline.workflow.problems import UserError

NESTED = """
name: Nested
pipeline:
  actions:
    - label: Count
      group: flow
      name: simpleLoop
      params:
        indexValue: 0
        indexEndValue: 5
        incrementBy: 1
        indexVariable: i
        actions:
          - label: Try
            group: flow
            name: fail
            when: i == 2
            params: {message: Not this one}
            fallback: [{label: Note it, group: system, name: message, params: {text: Noted}}]
    - {label: Call, group: subtask, name: exec, params: {identifier: HELPER}}
  finally:
    - {label: Tidy, group: system, name: message, params: {text: Tidied}}
"""
HELPER = """
name: Helper
pipeline:
  actions:
    - {label: Give up, group: flow, name: fail, params: {message: No luck}}
"""


def shape(page):
    return [(line.depth, line.name or line.kind, line.status) for line in page.rows]


def test_an_outline_nests_passes_fallbacks_and_sub_workflows_and_never_folds_a_failure_away(services):
    helper = add(services, HELPER)
    failed = run(services, add(services, NESTED.replace("HELPER", helper)))

    outline = services.run_details.outline(failed, OutlineView())

    assert shape(outline) == [
        (0, "Count", "troubled"),
        (1, "pass", "done"),
        (1, "pass", "troubled"),
        (1, "pass", "done"),
        (0, "Call", "failed"),
        (1, "Give up", "failed"),
        (0, "finally", "done"),
        (1, "Tidy", "done"),
    ]
    assert [(line.index, line.last_index) for line in outline.rows[1:4]] == [(1, 2), (3, None), (4, 5)]
    noted = int(services.run_details.log(failed, "noted").rows[0].key[1:])
    revealed = shape(services.run_details.outline(failed, OutlineView(reveal=noted)))
    assert [line[:2] for line in revealed[3:6]] == [(2, "Try"), (3, "fallback"), (4, "Note it")]
    assert services.run_details.position(failed, OutlineView(reveal=noted)) == 5
    detail = services.run_details.detail(failed, outline.rows[4].key)
    assert (detail.line.name, detail.origin, detail.failure.message) == ("Give up", helper, "No luck")
    assert services.run_details.detail(failed) == detail


def test_any_way_of_unfolding_and_paging_accounts_for_each_item_once(services):
    amounts = [500 if mark == "f" else 1 for mark in "fdddffddfdfdddddf"]
    partial = run(services, letters(services, *amounts))
    assert services.run_details.strip(partial).marks == "fdddffddfdfdddddf"
    folded = services.run_details.outline(partial, OutlineView()).rows[2:]
    lengths = ([len([*same])] if amount == 1 else [1] * len([*same]) for amount, same in groupby(amounts))
    assert [line.size or 1 for line in folded] == [length for some in lengths for length in some]
    keys = sorted({line.key for line in folded + services.run_details.items(partial).rows})

    @settings(suppress_health_check=[HealthCheck.too_slow], max_examples=30)
    @given(st.booleans(), st.sets(st.sampled_from(keys)), st.integers(3, 20))
    def check(fold, opened, limit):
        view = OutlineView(fold, dict.fromkeys(opened, True))
        whole = services.run_details.outline(partial, view)
        pages = [services.run_details.outline(partial, view, offset, limit) for offset in range(0, whole.total, limit)]
        assert [line for page in pages for line in page.rows] == whole.rows
        items = [line for line in whole.rows if line.kind == "item" and not (line.size and line.open)]
        covered = [index for line in items for index in range(line.index, (line.last_index or line.index) + 1)]
        assert covered == list(range(1, len(amounts) + 1))
        assert all(line.open == (line.key in opened) for line in items)

    check()


def test_items_are_filtered_and_a_step_of_another_run_is_refused(services):
    first = run(services, task := letters(services, 1, 500, 700))

    failed = services.run_details.items(first, only_failed=True, offset=1)
    assert (failed.total, [(line.name, line.message) for line in failed.rows]) == (2, [("N3", "700 is too much.")])
    assert [line.name for line in services.run_details.items(first, search="n2").rows] == ["N2"]
    with pytest.raises(UserError, match="not part of this run"):
        services.run_details.detail(run(services, task), failed.rows[0].key)


def test_a_search_ignores_the_case_of_any_letter_and_results_may_be_marked_with_yes(services):
    text = """
        name: Names
        pipeline:
          variables: [{name: total, type: number, label: Total, output: yes}, {name: x, type: number, output: no}]
          actions:
            - group: flow
              name: forEachLoop
              params:
                iterable: [Özdemir, MÜLLER, "a[1]*"]
                currentItem: name
                itemLabel: "{{ name }}"
                actions: [{group: system, name: message, params: {text: Hello}}]
    """
    done = run(services, add(services, text))
    for search, found in (("özd", "Özdemir"), ("Müller", "MÜLLER"), ("[1]*", "a[1]*"), ("*", "a[1]*")):
        assert [line.name for line in services.run_details.items(done, search=search).rows] == [found]
    assert "Özdemir" in [line.item for line in services.run_details.log(done, "özd").rows]
    assert services.run_details.result_labels(done) == {"total": "Total"}


def test_an_outline_that_was_read_before_a_resume_is_read_again(services):
    failed = run(services, add(services, COPY), note="note.txt")
    assert [line.status for line in services.run_details.outline(failed, OutlineView()).rows] == ["done", "failed"]
    (services.home.files / "note.txt").write_text("Hello")
    services.runs.wait(services.runs.resume(failed).identifier)
    assert [line.status for line in services.run_details.outline(failed, OutlineView()).rows] == ["done"] * 3
