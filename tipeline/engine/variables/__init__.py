"""Values from outside the steps: global and built-in variables, approvals and corrections."""
