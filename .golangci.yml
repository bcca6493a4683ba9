version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - funlen
    - gochecknoinits
    - gocognit
    - gocritic
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    funlen: { lines: 80, statements: 55 }
    gocognit: { min-complexity: 28 }
    nolintlint: { require-explanation: true, require-specific: true }
    revive:
      enable-default-rules: true
      rules:
        - name: file-length-limit
          arguments: [{ max: 500 }]
          exclude: [TEST]
  exclusions:
    presets: [std-error-handling]
    rules:
      - { path: _test\.go$, linters: [funlen, gocognit] }
      - { path: protocol/, text: \.Type should have comment, linters: [revive] }
      # The linter predates this option of JSON v2.
      - { text: "unknown `embed` tag option", linters: [staticcheck] }
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofumpt, goimports]
  settings:
    gofumpt: { module-path: archimedes }
    goimports: { local-prefixes: [archimedes] }
