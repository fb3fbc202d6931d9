"""A batch of a run's SQL statements, and the writer that executes them."""

import sqlite3

import msgspec
from msgspec.structs import astuple

from tipeline.db.models.runs import ROW_SPAN
from tipeline.db.vault import Vault
from tipeline.features.runs.history.statements import (
    BlockRow,
    RunStatement,
    SetCounts,
    SetFlushedTick,
    StepRunRow,
    Write,
)


class Batch(msgspec.Struct, gc=False):
    """Statements that are committed in one transaction."""

    writes: list[Write] = []
    blocks: list[BlockRow] = []
    actions: list[StepRunRow] = []
    last_tick: int | None = None
    counts: SetCounts | None = None


class RunWriter:
    """Executes the batches of one run. Call `write` inside a transaction."""

    def __init__(self, run_pk: int) -> None:
        row = f"{run_pk * ROW_SPAN} + (? & {ROW_SPAN - 1})"
        self.sql = {kind: kind.SQL.format(run=run_pk, row=row) for kind in RunStatement.__subclasses__()}

    def write(self, connection: sqlite3.Connection, vault: Vault, batch: Batch) -> None:
        for write in batch.writes:
            values = astuple(write)
            if write.ENCRYPTS_LAST:
                values = (*values[:-1], vault.encrypt(values[-1]))
            connection.execute(self.sql[type(write)], values)
        if batch.blocks:
            connection.executemany(self.sql[BlockRow], map(astuple, batch.blocks))
        if batch.actions:
            connection.executemany(self.sql[StepRunRow], map(astuple, batch.actions))
        if batch.last_tick is not None:
            connection.execute(self.sql[SetFlushedTick], (batch.last_tick,))
        if batch.counts:
            connection.execute(self.sql[SetCounts], astuple(batch.counts))
