import pytest

from tests.ui.builder.hands import Hands

ORDERS = """Order,Customer,Amount,Quantity
A-1,Alder Ltd,250.5,2
A-2,Birch & Co,40,1
A-3,Cedar A/S,1200,5
A-4,Dogwood,99.99,3
A-5,Elm GmbH,100,4
"""


@pytest.fixture
def hands(qtbot, window):
    return Hands(qtbot, window)


@pytest.fixture
def orders(services):
    path = services.home.files / "orders.csv"
    path.write_text(ORDERS, "utf-8")
    return path


@pytest.fixture
def build(services, hands):
    """Makes a workflow of these steps, and opens it."""

    def build(*steps, variables=(), **sections):
        task = services.workflows.create(
            {"pipeline": {"variables": list(variables), "actions": list(steps), **sections}}
        )
        hands.open("builder", task=task.identifier, step=None)
        return task.identifier

    return build
