"""Steps on one line each, so that a test shows only what matters to it."""


def step(action, params="", more=""):
    group, name = action.split(".")
    return f"{{group: {group}, name: {name}, params: {{{params}}}{more and ', '}{more}}}"


def steps(*lines):
    return f"[{', '.join(lines)}]"


def say(text, more=""):
    return step("system.message", f'text: "{text}"', more)


def put(name, value, more=""):
    return step("variable.set", f'name: {name}, value: "{value}"', more)


def fail(more="", message="No", kind="business"):
    return step("flow.fail", f'message: "{message}", type: {kind}', more)


def append(data, file="out.txt", more=""):
    return step("file.append", f'src: "{file}", data: "{data}"', more)


def read(file, into):
    return step("file.read", f'src: "{file}"', f"destination: {into}")


def wait(milliseconds, more=""):
    return step("flow.wait", f"timeout: {milliseconds}", more)


def each(values, *body, name="x", label="{{ x }}", params="", more=""):
    values = f'"{{= {values} =}}"' if values.isidentifier() else values
    extra = "".join(f", {part}" for part in (label and f'itemLabel: "{label}"', params) if part)
    return step("flow.forEachLoop", f"iterable: {values}, currentItem: {name}, actions: {steps(*body)}{extra}", more)


def when(first, operator, second, *body, kind="ifConditional", more=""):
    test = f'firstOperand: "{first}", compareAs: string, operator: {operator}, secondOperand: "{second}"'
    return step(f"flow.{kind}", f"{test}, actions: {steps(*body)}", more)


def group(*body, more=""):
    return when("a", "eq", "a", *body, more=more)


def call(name, params="", more=""):
    return step("subtask.exec", f"path: {name}.yaml{params and ', '}{params}", more)


def inputs(**types):
    return steps(*(f"{{name: {name}, type: {kind}, visibility: public}}" for name, kind in types.items()))


def approval(title, params="", more=""):
    return step("approval.request", f'title: "{title}"{params and ", "}{params}', more)
