"""Runs in the plain format, made to order."""

import json

NOUNS = ["orders", "users", "billing", "search", "export", "login", "cart", "stock", "mail", "tax"]


def reading(count):
    """Steps that each learn something."""
    names = [f"{NOUNS[n % 10]}/{NOUNS[n // 10 % 10]}/{NOUNS[n // 100 % 10]}" for n in range(count)]
    return [
        {"tool": "read", "args": {"path": f"src/{name}.ts"}, "result": f"export {name}"}
        for name in names
    ]


def looping(count, error="Cannot find module './db'"):
    """Steps that learn nothing."""
    return [
        {"tool": "bash", "args": {"command": "npm test"}, "result": error, "error": True}
    ] * count


def billed(steps, usd=0.01):
    """The same steps, each with 20 seconds, 10,000 tokens and a cost."""
    usage = {"input": 9000, "output": 1000}
    return [
        {**step, "at": 20 * n, "usage": usage, "cost_usd": usd} for n, step in enumerate(steps, 1)
    ]


def run(name, steps, outcome="solved", **more):
    return {"id": name, "outcome": outcome, "steps": steps, **more}


def record(project, runs):
    """Write the runs to a file of the project, and return its name."""
    project.write("runs.jsonl", "".join(json.dumps(run) + "\n" for run in runs))
    return "runs.jsonl"
