"""Editors made from declarations: chips, pickers, rows, conditions and calculations. None depends on a builder."""
