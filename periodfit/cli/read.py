from periodfit.api import groups
from periodfit.cli.options import Data, Keywords, takes
from periodfit.cli.run import Run
from periodfit.core.options import build
from periodfit.output.options import Writing
from periodfit.reading.options import ReadOptions


@takes(*groups.READING, Writing)
def read(data: Data, options: Keywords) -> int:
    """Print the series as it was understood.

    \b
    Examples:
      periodfit read export.csv --value 3 | head
      periodfit read export.csv --time-format %d/%m/%Y --resample 1d
    """
    with Run(options, [data]) as run:
        from periodfit.api.sources import read_usable
        from periodfit.forecast.results import series_table
        from periodfit.output import words

        found = read_usable(data, build(ReadOptions, options))
        return run.finish(
            [series_table(id, series) for id, series in found.items()], lambda: words.reading(found)
        )
