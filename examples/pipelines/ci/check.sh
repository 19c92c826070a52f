#!/bin/sh
# Checks this directory as merged into a base commit, writes report.md, and exits
# as `lakeform check` does. With a token it opens the approval that the change
# needs. Without one, as in a fork, it checks offline.
set -eu
PATH=$HOME/.lakeform:$PATH

# An earlier pass must not be left standing when this run breaks.
broken() { printf '### lakeform: The check could not run\n\nThe log of the job says why.\n' >report.md; }
broken

# A branch that is behind would seem to undo what has been merged since.
git -c user.name=lakeform -c user.email=lakeform@example.com merge --quiet --no-edit "$1"

base=$(mktemp -d)
trap 'git worktree remove --force "$base"' EXIT
git worktree add --quiet --detach "$base" "$1"

mode=--offline
if [ -n "${LAKEFORM_TOKEN:-}" ]; then mode=--request; fi
status=0
lakeform check "$mode" --base "$base/$(git rev-parse --show-prefix)" --format markdown >report.md || status=$?
[ -s report.md ] || broken
cat report.md
exit "$status"
