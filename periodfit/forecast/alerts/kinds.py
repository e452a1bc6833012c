"""The verdicts on a row, and each test's share of the false-alarm chance."""

NORMAL, HIGH, LOW, STUCK = range(4)
SIDES = {LOW: -1, HIGH: 1}
ROW_SHARE, MEAN_SHARE, SPREAD_SHARE, JUMP_SHARE, STUCK_SHARE = 0.5, 0.4, 0.04, 0.04, 0.02
