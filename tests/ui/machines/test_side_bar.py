from tests.ui.machines.test_machines import window_on


def test_a_narrow_window_still_names_the_other_machine_that_it_works_on(qtbot, session, office):
    with window_on(qtbot, remote := office.visit()) as user:
        user.window.resize(user.window.minimumSize())
        user.open("home")
        user.find(remote.name)
