#!/bin/sh
# Scans for hand edits, writes report.md and drift.html, and exits as
# `lakeform drift` does. DRIFT_TEAM, if set, limits it to one team.
set -eu
PATH=$HOME/.lakeform:$PATH

status=0
lakeform drift --team "${DRIFT_TEAM:-}" --format markdown >report.md || status=$?
cat report.md
lakeform drift --team "${DRIFT_TEAM:-}" --format html >drift.html || true # the status is the first scan's
exit "$status"
