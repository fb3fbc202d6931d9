"""What a line of the list of steps says besides its sentence."""

from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.model.lines import Line
from tipeline.ui.builder.model.outline import Node, StepBlock
from tipeline.ui.fields.descriptions import size_label
from tipeline.ui.text import counted, tr
from tipeline.ui.widgets.badges import Look

_LONGEST_WARNING = 40


def line_text(line: Line, editor_state: EditorState) -> str:
    """Returns the text of a slot or a heading."""
    if line.kind == "slot":
        return tr("Add a step inside") if line.block.owner else tr("Add a step")
    titles = {
        "onError": tr("If the run fails"),
        "finally": tr("Always, at the end"),
        "fallback": tr("If it fails, instead"),
    }
    count = len(editor_state.outline.children(line.block))
    return f"{titles[line.block.key]} ({counted(count, tr('{} step'), tr('{} steps')) if count else tr('none')})"


def badges(node: Node, editor_state: EditorState) -> list[Look]:
    """Returns a step's badges, the most important first."""
    looks = []
    if editor_state.halted_at == node.identifier:
        looks.append(Look(tr("Next"), "accent", "arrow-right"))
    if node.step.get("disabled"):
        return [Look(tr("Off"), "neutral", "minus-circle-outline")]
    findings = editor_state.findings_on.get(node.identifier, [])
    if findings and findings[0].blocks:
        return [*looks, Look(findings[0].headline, "bad", "alert-circle-outline")]
    if editor_state.asked_by(node.identifier):
        looks.append(Look(tr("Has a question"), "accent", "help-circle-outline"))
    elif findings:
        is_brief = len(findings[0].headline) <= _LONGEST_WARNING
        words = findings[0].headline if is_brief else counted(len(findings), tr("{} warning"), tr("{} warnings"))
        looks.append(Look(words, "warn", "alert-outline"))
    if node.identifier in editor_state.folded:
        count = len(editor_state.outline.children(StepBlock(node.identifier)))
        looks.append(Look(counted(count, tr("{} step"), tr("{} steps"))))
    result = editor_state.samples.results.get(node.identifier)
    is_whole = node.identifier not in editor_state.rough and not node.in_loop
    if result and isinstance(result.value, list) and is_whole and node.step.get("destination"):
        looks.append(Look(size_label(result.value, result.size)))
    if isinstance(retry := node.step.get("retry"), dict) and isinstance(times := retry.get("times"), int) and times:
        looks.append(Look(counted(times, tr("{} retry"), tr("{} retries")), "neutral", "refresh"))
    return looks
