"""Windows: a task in the Task Scheduler."""

import getpass
import os
import subprocess
from pathlib import Path
from xml.sax.saxutils import escape

from tipeline import APP_NAME
from tipeline.features.admin.autostart.manager import Manager, Start

# By default a task is stopped after three days, and whenever a laptop is unplugged.
_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>{app} schedules</Description></RegistrationInfo>
  <Triggers>{trigger}</Triggers>
  <Principals>
    <Principal id="Author"><UserId>{user}</UserId><LogonType>{logon}</LogonType></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
    <RestartOnFailure><Interval>PT1M</Interval><Count>10</Count></RestartOnFailure>
  </Settings>
  <Actions Context="Author"><Exec><Command>{program}</Command><Arguments>{arguments}</Arguments></Exec></Actions>
</Task>
"""


class TaskScheduler(Manager):
    title = "Task Scheduler"

    def installed(self) -> Start | None:
        found = self.attempt("schtasks", "/Query", "/TN", self.name, "/XML")
        return None if found.returncode else "boot" if "<BootTrigger" in found.stdout else "login"

    def install(self, start: Start) -> None:
        user = escape("\\".join(filter(None, (os.environ.get("USERDOMAIN"), getpass.getuser()))))
        program, *arguments = self.command
        without_console = Path(program).with_name("pythonw.exe")
        task = _TASK.format(
            app=APP_NAME,
            trigger="<BootTrigger/>" if start == "boot" else f"<LogonTrigger><UserId>{user}</UserId></LogonTrigger>",
            user=user,
            logon="S4U" if start == "boot" else "InteractiveToken",
            program=escape(str(without_console) if without_console.exists() else program),
            arguments=escape(subprocess.list2cmdline(arguments)),
        )
        draft = self.home.scratch / f"{self.name}.xml"
        draft.write_text(task, "utf-16")
        try:
            advice = "Starting at boot takes a terminal that runs as administrator." * (start == "boot")
            self.call("schtasks", "/Create", "/TN", self.name, "/XML", str(draft), "/F", advice=advice)
        finally:
            draft.unlink()
        self.attempt("schtasks", "/End", "/TN", self.name)  # A running task would keep its old settings.
        self.call("schtasks", "/Run", "/TN", self.name)

    def uninstall(self) -> None:
        self.attempt("schtasks", "/End", "/TN", self.name)
        self.call("schtasks", "/Delete", "/TN", self.name, "/F")
