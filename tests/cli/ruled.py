"""Rules, and what the hook makes of a call under them."""


def rule(name, category, check):
    return f"## {name}\n- category: {category}\n- check: {check}\n\nKeep to it.\n\n"


def decide(project, payload):
    """The decision on a call, and all that is said with it."""
    reply = project.hook(payload)
    specific = reply.get("hookSpecificOutput", {})
    said = specific.get("permissionDecisionReason", "") + reply.get("systemMessage", "")
    return specific.get("permissionDecision"), said
