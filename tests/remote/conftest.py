from tests.support.machines import office

__all__ = ["office"]
