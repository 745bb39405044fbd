version: "2"

run:
  timeout: 20m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocognit
    - gocritic
    - intrange
    - lll
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocritic:
      disabled-checks: [mapKey] # tables of untidy input have white space in their keys
    gocognit:
      min-complexity: 30
    lll:
      line-length: 120
    nolintlint:
      require-explanation: true
      require-specific: true
    usestdlibvars:
      http-status-code: false
    # Imports run one way: main → app → tray → sync → store, and all may use internal/.
    depguard:
      rules:
        internal:
          files: ["${base-path}/internal/**"]
          deny:
            - { pkg: github.com/outbox/outbox/app, desc: internal/ is below everything }
            - { pkg: github.com/outbox/outbox/tray, desc: internal/ is below everything }
            - { pkg: github.com/outbox/outbox/sync, desc: internal/ is below everything }
            - { pkg: github.com/outbox/outbox/store, desc: internal/ is below everything }
        store:
          files: ["${base-path}/store/**"]
          deny:
            - { pkg: github.com/outbox/outbox/app, desc: store is below app }
            - { pkg: github.com/outbox/outbox/tray, desc: store is below tray }
            - { pkg: github.com/outbox/outbox/sync, desc: store is below sync }
        sync:
          files: ["${base-path}/sync/**"]
          deny:
            - { pkg: github.com/outbox/outbox/app, desc: sync is below app }
            - { pkg: github.com/outbox/outbox/tray, desc: sync is below tray }
        tray:
          files: ["${base-path}/tray/**"]
          deny:
            - { pkg: github.com/outbox/outbox/app, desc: tray is below app }
        only-sync-uses-store:
          files: ["${base-path}/app/**", "${base-path}/tray/**"]
          deny:
            - { pkg: github.com/outbox/outbox/store, desc: go through sync }
        only-tray-has-a-toolkit:
          files: ["$all", "!${base-path}/tray/**"]
          deny:
            - { pkg: fyne.io, desc: only tray has a toolkit }
            - { pkg: github.com/esiqveland/notify, desc: only tray shows notices }
        only-store-has-sql:
          files: ["$all", "!$test", "!${base-path}/store/**", "!${base-path}/bench/**"]
          deny:
            - { pkg: database/sql, desc: SQL lives in store }
            - { pkg: modernc.org/sqlite, desc: SQL lives in store }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/outbox/outbox]
