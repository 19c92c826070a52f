# Checks each pull request, applies on merge, and reports drift every hour. It
# needs the secret LAKEFORM_TOKEN.
name: lakeform

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 * * * *"

permissions:
  contents: read

# These stand here, since a pull request from a fork gets no settings of the repository.
env:
  LAKEFORM_ADDR: https://lakeform.example.com
  TOOLS_URL: https://files.example.com/lakeform/linux_amd64.tar.gz
  TOOLS_SHA256: the archive's checksum
  DRIFT_TEAM: growth

jobs:
  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    concurrency:
      group: lakeform-check-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    steps:
      # The checkout is the merge, whose first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - run: sh ci/install.sh
      - run: sh ci/check.sh HEAD^1
        env:
          LAKEFORM_TOKEN: ${{ secrets.LAKEFORM_TOKEN }}
          LAKEFORM_REASON: ${{ github.event.pull_request.html_url }}
      - if: ${{ !cancelled() }}
        run: cat report.md >>"$GITHUB_STEP_SUMMARY"
      # A fork's token cannot comment. Its report is in the summary.
      - if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        run: sh ci/comment.sh github report.md
        env:
          COMMENT_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}

  apply:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    concurrency: lakeform-apply
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - run: sh ci/install.sh
      - run: sh ci/apply.sh
        env:
          LAKEFORM_TOKEN: ${{ secrets.LAKEFORM_TOKEN }}
          LAKEFORM_REASON: ${{ github.event.head_commit.url }}

  drift:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: sh ci/install.sh
      - run: sh ci/drift.sh
        env:
          LAKEFORM_TOKEN: ${{ secrets.LAKEFORM_TOKEN }}
      - if: ${{ !cancelled() }}
        run: cat report.md >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: drift
          path: drift.html
