import json, os
from types import SimpleNamespace

P = SimpleNamespace(
    **(
        dict(
            blocks=48,
            drift=0.5,
            drift_size=3.0,
            year_size=1.0,
            year=2.0,
            temper=1.0,
            log=1.0,
            compound=0.5,
            p_none=0.2,
            p_ou=0.3,
            p_slope=0.3,
            slope1=0.1,
            slope2=2.0,
            jump=7.0,
            two=0,
            split=1,
            hn=100,
            hi=2,
            infl=20,
            hump=1,
            huber=1.5,
            gain_prior=0.6,
            wander=1,
            steady=0.4,
            kappa=4.0,
            median=0.0,
            gain=1,
            short=1,
        )
        | json.loads(os.environ.get("TUNE", "{}"))
    )
)
