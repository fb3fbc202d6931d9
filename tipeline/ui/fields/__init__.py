"""Editors made from declarations: chips, pickers, rows, conditions and calculations. They know no builder."""
