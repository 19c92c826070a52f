version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets:
      - common-false-positives
      - std-error-handling
formatters:
  enable:
    - gofmt
