# Checks each merge request, applies on merge, and reports drift from a pipeline
# schedule. It needs the masked variables LAKEFORM_TOKEN and COMMENT_TOKEN, a
# project access token with the api scope.
variables:
  LAKEFORM_ADDR: https://lakeform.example.com
  TOOLS_URL: https://files.example.com/lakeform/linux_amd64.tar.gz
  TOOLS_SHA256: the archive's checksum
  DRIFT_TEAM: growth

default:
  image:
    name: hashicorp/terraform:1.11
    entrypoint: [""]
  before_script:
    - apk add --no-cache curl git jq

check:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  variables:
    GIT_DEPTH: "0"
    LAKEFORM_REASON: $CI_MERGE_REQUEST_PROJECT_URL/-/merge_requests/$CI_MERGE_REQUEST_IID
  script:
    - sh ci/install.sh
    - git fetch --quiet origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - sh ci/check.sh "$(git rev-parse FETCH_HEAD)"
  after_script:
    # A fork has no token to comment with. Its report is in the log.
    - if [ -n "$COMMENT_TOKEN" ]; then sh ci/comment.sh gitlab report.md; fi

apply:
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: lakeform-apply
  variables:
    LAKEFORM_REASON: $CI_PROJECT_URL/-/commit/$CI_COMMIT_SHA
  script:
    - sh ci/install.sh
    - sh ci/apply.sh

drift:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - sh ci/install.sh
    - sh ci/drift.sh
  artifacts:
    when: always
    paths: [drift.html]
