"""Tools that show which run they were charged to."""

import checkrein


@checkrein.guard
def save(what):
    checkrein.changed(what)
    return {"saved": what}


@checkrein.guard
async def asave(what):
    checkrein.changed(what)
    return {"saved": what}


def saved(run):
    return run.result.done.reported.items


def stray():
    """Call a tool and a model as code that has no run, and return the error that both get."""
    errors = set()
    for call in (save, checkrein.metered(str)):
        try:
            call("stray")
            return "it joined a run"
        except checkrein.Error as error:
            errors.add(str(error))
    (error,) = errors
    return error
