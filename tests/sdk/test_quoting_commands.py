import json
import re
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings

from tests.support.quoting import AWKWARD, awkward_texts, filled
from tipeline.connectors.programs import command_line
from tipeline.sdk import DataError
from tipeline.sdk.quoting.commands import to_words
from tipeline.sdk.quoting.posix_shell import to_shell_line

SHOW = "printf '[%s]'"
# Each line, and what it prints with V for the value.
SHELL_LINES = [
    (f"{SHOW} {{{{ v }}}} b", "[V][b]"),
    (f"{SHOW} --name={{{{ v }}}}.pdf", "[--name=V.pdf]"),
    (f"""{SHOW} "it's {{{{ v }}}}" '"{{{{ v }}}}'""", """[it's V]["V]"""),
    (f'x=1; {SHOW} $x{{{{ v }}}} "$x{{{{ v }}}}" "${{x}}{{{{ v }}}}"', "[1V][1V][1V]"),
    (f'{SHOW} ${{{{ v }}}} "${{{{ v }}}}" a\\{{{{ v }}}} "a\\{{{{ v }}}}"', "[$V][$V][a\\V][a\\V]"),
    (f'echo "$({SHOW} {{{{ v }}}} "{{{{ v }}}}" $((1 + (2))))" >/dev/null; {SHOW} "$(echo a) {{{{ v }}}}"', "[a V]"),
    (f'{SHOW} "$({SHOW} {{{{ v }}}} "{{{{ v }}}}")"', "[[V][V]]"),
    (f"# it's {{{{ v }}}}\n{SHOW} a#'{{{{ v }}}}' \\' {{{{ v }}}}", "[a#V]['][V]"),
    (f"x=1; cat <<END\nit's $x{{{{ v }}}}.\nEND\n{SHOW} {{{{ v }}}}", "it's 1V.\n[V]"),
    ("cat <<'END'\n$x {{ v }}.\nEND\n", "$x V.\n"),
    (f"{SHOW} {{% for i in (1..2) %}}{{% cycle v %}} {{% endfor %}}{{{{ v | append: ' x' }}}}", "[V][V][V x]"),
]
posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs a Unix shell")


def printed_by(shell, lines):
    return subprocess.run([shell, "-c", "\n".join(lines)], capture_output=True, check=True).stdout.decode()


@posix
@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize(("line", "printed"), SHELL_LINES)
def test_a_unix_shell_gets_each_value_unchanged(shell, line, printed):
    lines = [to_shell_line(filled(line, v=value)) for value in AWKWARD]
    assert printed_by(shell, lines) == "".join(printed.replace("V", value) for value in AWKWARD)


@posix
@settings(max_examples=60, deadline=None, derandomize=True)
@given(awkward_texts)
def test_any_text_survives_a_unix_shell(value):
    lines = [to_shell_line(filled(line, v=value)) for line, _ in SHELL_LINES]
    assert printed_by("sh", lines) == "".join(printed.replace("V", value) for _, printed in SHELL_LINES)


@pytest.mark.parametrize(
    "line",
    [
        "echo `echo {{ v }}`",
        "echo $(( {{ v }} + 1 ))",
        "echo ${x:-{{ v }}}",
        "[[ {{ v }} -gt 1 ]]",
        'echo "$(case a in a) echo {{ v }};; esac)"',
        "cat <<A\n$(echo {{ v }})\nA",
    ],
)
def test_where_quotes_would_not_hold_only_a_plain_value_is_taken(line):
    assert to_shell_line(filled(line, v=5)) == line.replace("{{ v }}", "5")
    with pytest.raises(DataError, match="cannot be kept as text"):
        to_shell_line(filled(line, v="a b"))


def test_a_value_cannot_end_a_here_document():
    with pytest.raises(DataError, match="would end the here-document"):
        to_shell_line(filled("cat <<END\n{{ v }}\nEND", v="a\nEND\nb"))


@pytest.mark.parametrize("windows", [False, True])
@given(awkward_texts)
def test_without_a_shell_only_typed_text_is_split(windows, value):
    words = to_words(filled('tool {{ v }} "a {{ v }}" -x{{ v }}', v=value), windows=windows)
    assert words == ["tool", value, f"a {value}", f"-x{value}"]


def test_a_list_or_a_safe_value_is_several_arguments():
    line = filled("tool {{ files }} {{ flags | safe }} {{ files | join: ' ' }}", files=["a b", 2], flags="-x 'y z'")
    assert to_words(line, windows=False) == ["tool", "a b", "2", "-x", "y z", "a b 2"]
    assert to_shell_line(line) == "tool 'a b' 2 -x 'y z' 'a b 2'"
    with pytest.raises(DataError, match="A list cannot be part of one argument"):
        to_shell_line(filled('tool "{{ files }}"', files=["a", "b"]))


def cmd_line(first, *arguments, shell=True):
    return re.fullmatch(r'".*?" /d /v:off /s /c "(.*)"', command_line(first, [*arguments], shell=shell, windows=True))[
        1
    ]


@pytest.mark.parametrize(
    ("value", "bare", "in_quotes"),
    [
        ("C:\\a.txt", "C:\\a.txt", '"C:\\a.txt"'),
        ("120,50", '"120,50"', '"120,50"'),
        ("a & b | c^!", '"a & b | c^!"', '"a & b | c^!"'),
        ("a b\\", '"a b\\\\"', '"a b\\\\"'),
        ('x"&y', '"x""&y"', '"x""&y"'),
        ("5% of a%20%C3%BC", '"5% of a%20%C3%BC"', '"5% of a%20%C3%BC"'),
        ("", '""', '""'),
    ],
)
def test_cmd_is_given_each_value_in_quotes(value, bare, in_quotes):
    assert cmd_line(filled('tool {{ v }} "{{ v }}"', v=value), value) == f"tool {bare} {in_quotes} {bare}"


def test_a_batch_file_is_run_by_cmd_and_other_programs_are_not():
    assert cmd_line("C:\\R&D\\post.BAT", "120,50", "b&c", shell=False) == '"C:\\R&D\\post.BAT" "120,50" "b&c"'
    assert command_line("a.exe", ["b&c"], shell=False, windows=True) == ["a.exe", "b&c"]


@pytest.mark.parametrize(
    ("program", "value"), [("a.cmd", 'x"y'), ("a.bat", "%PATH%"), ("tool", "1%cd:~0,1%"), ("tool", "a\nb")]
)
def test_what_cmd_cannot_pass_on_is_refused(program, value):
    with pytest.raises(DataError, match="would take as part of the command"):
        cmd_line(program, value)


@pytest.mark.skipif(sys.platform != "win32" or not shutil.which("cmd"), reason="it needs cmd")
@pytest.mark.parametrize("value", [value for value in AWKWARD if "\n" not in value and "%" not in value])
def test_cmd_passes_each_value_on_unchanged(value):
    show = '{{ python }} -Sc "import json, sys; print(json.dumps(sys.argv[1:]))"'
    line = filled(show + ' {{ v }} "a {{ v }}" a\\{{ v }}.pdf', python=sys.executable, v=value)
    printed = subprocess.check_output(command_line(line, [], shell=True, windows=True))
    assert json.loads(printed) == [value, f"a {value}", f"a\\{value}.pdf"]
