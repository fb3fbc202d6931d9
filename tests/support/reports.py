"""Logs with the keys and forms that Kinenix 0.4.0b1 sends."""

START = "2026-09-11 21:39:34.000000+07:00"


def line(path, status="success", loop=None, **more):
    return {
        "step_id": "step_1", "step_name": path.rpartition(" > ")[2], "action": "flow.call", "status": status,
        "start_time": START, "end_time": START, "duration_seconds": 0.25, "section": "steps", "output": None,
        "error_message": None, "error_type": None, "line": 10, "path": f"Invoices > {path}", "subflow": None,
        "loop": loop, "retries": 0, "failure": None,
    } | more  # fmt: skip


def failed(message, handled, from_subflow=False):
    failure = {"exception": "SomeError", "root_cause": "Why", "suggested_fix": "How", "screenshot": ""}
    failure |= {"handled": handled, "from_subflow": from_subflow}
    return {"status": "failed", "error_message": message, "error_type": "Business", "failure": failure}


def kinenix_log(run_id="20260911T213934-qhzk"):
    """Three items, of which the second fails in a subflow. Then a step stops the run, and Finally runs."""
    steps = []
    for index, item in enumerate(("A1", "B2", "C3"), 1):
        loop, bad = {"index": index, "of": 3, "item": item}, item == "B2"
        skipped = {"status": "skipped", "output": {"skipped_reason": "Not met"}}
        inner = failed("No amount", "continued") if bad else skipped
        outer = failed("In the subflow: No amount", "continued", True) if bad else {"output": {"invoice": item}}
        steps += [
            line("Each > Check > Refuse", loop=loop, subflow="Check", **inner),
            line("Each > Check", loop=loop, **outer),
        ]
    steps += [
        line("Each"),
        line("Read Rates", step_id="step_2", **failed("No rates.csv", "stopped")),
        line("Tidy Up", step_id="finally_1", section="finally"),
    ]
    stop = {"failed_step_id": "step_2", "failed_step_name": "Read Rates", "action": "csv.read", "section": "steps"}
    return {
        "$schema": "execution_log.schema.json", "flow_name": "Invoices", "run_id": run_id, "kinenix_version": "0.4.0b1",
        "items": {"total": 3, "done": 2, "failed": 1}, "start_time": START, "variables": {"invoices": ["A1"]},
        "step_results": steps, "is_completed": False, "has_error": True,
        "metrics": {"total_steps": 9, "failed_steps": 3, "skipped_steps": 2, "total_duration_seconds": 1.5},
        "failure_details": stop | {"error_message": "No rates.csv", "error_screenshot_path": None},
    }  # fmt: skip
