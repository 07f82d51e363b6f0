version: "2"

run:
  build-tags: [interop]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    gocognit:
      min-complexity: 30
    gocritic:
      # Appending to one slice to make another is how buffers are reused here.
      disabled-checks: [appendAssign]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # internal/jsonl has tag options of its own.
      - linters: [staticcheck]
        text: SA5008

formatters:
  enable:
    - gofmt
    - goimports
