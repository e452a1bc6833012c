from periodfit.api import groups
from periodfit.cli.options import Data, Keywords, SavedModel, takes
from periodfit.cli.run import Run
from periodfit.core.errors import UsageError
from periodfit.core.paths import resolved
from periodfit.output.files import is_stream
from periodfit.output.options import Quiet, UpdateFiles


@takes(UpdateFiles, Quiet, *groups.READING, *groups.EVENTS, *groups.WORKERS)
def update(model: SavedModel, data: Data, options: Keywords) -> int:
    """Take the new and corrected rows of a feed into a saved model, which keeps its cycles.

    \b
    Examples:
      periodfit update model.json feed.csv --max-age 2h --quiet
      periodfit update model.json today.csv --save next.json
    """
    in_place = "save" not in options
    if in_place and is_stream(model):
        raise UsageError(f"{model} is not a file that can be replaced: name the new model with --save")
    options.setdefault("save", model)
    with Run(options, [data]) as run:
        from periodfit.api.models import Models
        from periodfit.api.updating import updated
        from periodfit.output import words

        file = run.lock_model()
        # Some network drives refuse a second handle on a file that is locked.
        is_locked = file and resolved(model).resolve() == resolved(options["save"]).resolve()
        before = Models.load(model, options, file if is_locked else None)
        after, rows = updated(before, data, options, run.bar)
        if after is not before or not in_place:
            run.add_model(after.dumps)
        return run.finish(None, lambda: words.update(rows, after.forecasters))
