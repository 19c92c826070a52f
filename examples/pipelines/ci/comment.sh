#!/bin/sh
# comment.sh github|gitlab FILE: shows a file as the one comment of this
# pipeline on a pull request, and updates that on later runs.
set -eu
marker='<!-- lakeform check -->'

api() {
  method=$1 url=$2
  shift 2
  curl --fail --silent --show-error --request "$method" \
    --header "$credential" --header 'Content-Type: application/json' "$@" "$url"
}

case $1 in
github)
  credential="Authorization: Bearer $COMMENT_TOKEN"
  comments=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$PULL_REQUEST/comments
  one=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/comments
  update=PATCH me='github-actions[bot]'
  ;;
gitlab)
  credential="Private-Token: $COMMENT_TOKEN"
  comments=$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
  one=$comments
  user=$(api GET "$CI_API_V4_URL/user")
  update=PUT me=$(printf %s "$user" | jq -r .username)
  ;;
*)
  echo "usage: comment.sh github|gitlab FILE" >&2
  exit 1
  ;;
esac

# Anyone can write the marker, so the author counts too.
id='' page=1
while [ -z "$id" ]; do
  list=$(api GET "$comments?per_page=100&page=$page")
  [ "$(printf %s "$list" | jq length)" -gt 0 ] || break
  id=$(printf %s "$list" | jq -r --arg me "$me" --arg marker "$marker" \
    'first(.[] | select((.user.login // .author.username) == $me and (.body | startswith($marker))) | .id)')
  page=$((page + 1))
done

body=$(jq -n --arg marker "$marker" --rawfile report "$2" '{body: ($marker + "\n" + $report)}')
if [ -n "$id" ]; then
  printf %s "$body" | api "$update" "$one/$id" --data-binary @- >/dev/null
else
  printf %s "$body" | api POST "$comments" --data-binary @- >/dev/null
fi
