"""Runs one workflow. The engine knows no database: everything lasting goes through the `Host` in host.py.

Start with run.py, which builds the parts. Imports point down this list:
run, interpreter, items, variables, effects, state, host, and then basics and files.
"""
