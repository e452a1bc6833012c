import pandas as pd
import pytest

from periodfit.core.errors import DataError
from periodfit.reading.events import read_events
from periodfit.reading.options import ReadOptions
from periodfit.timeline.spans import overlapping

pytestmark = pytest.mark.filterwarnings("error")

HOURS = pd.date_range("2024-01-01", periods=24 * 60, freq="h", tz="Asia/Tokyo")


def hours_in(events, timeline, id=None):
    return {name: overlapping(spans, HOURS).sum() for name, spans in events.spans(timeline, id).items()}


@pytest.mark.parametrize(
    "source",
    [
        "name,start,end\nfair,2024-01-05,2024-01-06\n\nnone,2024-02-01,\nfair,2024-02-13,\n",
        "Name;Start;End\nfair;05/01/2024;06/01/2024\nnone;01/02/2024;\nfair;13/02/2024;\n",
        "start,end,name\n2024-01-05 00:00,2024-01-07T14:00Z,fair\n2024-02-01,,none\n",
        pd.DataFrame(
            {
                "name": ["fair", "none"],
                "start": pd.to_datetime(["2024-01-05", "2024-02-01"]),
                "end": pd.to_datetime(["2024-01-07", None]),
            }
        ),
    ],
)
def test_a_date_covers_its_day_and_the_end_is_inclusive(timeline_of, write, source):
    events = read_events(write(source) if isinstance(source, str) else source, ReadOptions())
    assert hours_in(events, timeline_of(HOURS)) == {"fair": 72, "none": 24}


def test_an_event_without_an_id_holds_for_every_series(timeline_of, write):
    events = read_events(
        write("name,start,shop\na,2024-01-05,007\nb,2024-01-05,\nc,2024-01-05,7\n"), ReadOptions(id="shop")
    )
    assert list(hours_in(events, timeline_of(HOURS), "007")) == ["a", "b"]


def test_numeric_time(timeline_of, write):
    events = read_events(write("name,start,end\nflare,3,4.5\n"), ReadOptions())
    assert events.spans(timeline_of([1, 2])) == {"flare": [(3, 4.5)]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("what,when\nfair,2024-01-05\n", "no column 'name'"),
        ("name,start\nfair,soon\nfair,2024-01-05\n", "line 2: 'soon' is not a date"),
        ("name,start\nfair,01/02/2024\nfair,01/03/2024\n", "line 2.*ambiguous"),
        ("name,start\n,2024-01-05\n", "line 2 has no name"),
        ("name,start,end\nfair,2024-01-05,2024-01-04\n", "before its start"),
        ("name,start,id\nfair,2024-01-05,a\nfair,2024-01-05,b\n", "--id"),
    ],
)
def test_no_event_is_lost_or_guessed(timeline_of, write, content, cause):
    with pytest.raises(DataError, match=f"data.csv: .*{cause}"):
        read_events(write(content), ReadOptions()).spans(timeline_of(HOURS))
