"""Short ways to write steps."""


def step(action, identifier, inside=None, keys=None, **params):
    group, name = action.split(".")
    params |= {} if inside is None else {"actions": inside}
    return {"group": group, "name": name, "params": params, "identifier": identifier, **(keys or {})}


def say(identifier, text="Hello", **keys):
    return step("system.message", identifier, keys={"label": identifier} | keys, text=text)


def read(identifier="read", path="orders.csv", into="orders"):
    return step("table.read", identifier, keys={"destination": into}, path=path)


def each(identifier, *inside, of="{= orders =}", item="order"):
    return step("flow.forEachLoop", identifier, list(inside), {"label": identifier}, iterable=of, currentItem=item)


def if_(identifier, *inside):
    test = {"firstOperand": 1, "compareAs": "number", "operator": "eq", "secondOperand": 1}
    return step("flow.ifConditional", identifier, list(inside), {"label": identifier}, **test)


def otherwise(identifier, *inside):
    return step("flow.elseConditional", identifier, list(inside), {"label": identifier})


def workflow(*steps, variables=(), **sections):
    return {"name": "Test", "pipeline": {"variables": list(variables), "actions": list(steps), **sections}}


def shape(steps):
    """Such as `a loop(b c) d`, by label or identifier."""
    if isinstance(steps, dict):
        return shape(steps["pipeline"]["actions"])

    def one(step):
        inside = step.get("params", {}).get("actions")
        return step.get("label", step["identifier"]) + (f"({shape(inside)})" if inside else "")

    return " ".join(map(one, steps))
