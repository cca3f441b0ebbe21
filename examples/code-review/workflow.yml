# Copy this to .github/workflows/, and playbook.yaml to .github/review.yaml.
# It needs the variables GAVEL_REPOSITORY, GAVEL_COMMIT, GAVEL_MODEL_URL and GAVEL_MODEL, and the secret GAVEL_API_KEY.
name: review
on: pull_request

permissions:
  contents: read
  security-events: write

concurrency:
  group: review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # Scripts get values only through the environment, and nothing that the change's author wrote.
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
      HEAD: ${{ github.event.pull_request.head.sha }}
    steps:
      # The base is checked out, so the change cannot edit its own playbook or .gitattributes.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          fetch-depth: 0
      - name: Take the diff
        run: |
          git fetch --no-tags origin "$HEAD"
          git diff --no-ext-diff --no-textconv "$BASE...$HEAD" > "$RUNNER_TEMP/change.diff"

      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.GAVEL_REPOSITORY }}
          ref: ${{ vars.GAVEL_COMMIT }}
          path: .gavel-source
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: .gavel-source/go.mod
          cache-dependency-path: .gavel-source/go.sum
      - name: Build Gavel
        working-directory: .gavel-source
        run: CGO_ENABLED=0 go build -o "$RUNNER_TEMP/gavel" ./cmd/gavel

      # Stored results make a rerun free. Another playbook or model starts afresh.
      - uses: actions/cache/restore@v4
        id: store
        with:
          path: .gavel
          key: gavel-${{ hashFiles('.github/review.yaml') }}-${{ vars.GAVEL_MODEL }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: gavel-${{ hashFiles('.github/review.yaml') }}-${{ vars.GAVEL_MODEL }}-
      - name: Review
        env:
          GAVEL_MODEL_URL: ${{ vars.GAVEL_MODEL_URL }}
          GAVEL_MODEL: ${{ vars.GAVEL_MODEL }}
          GAVEL_API_KEY: ${{ secrets.GAVEL_API_KEY }}
        # The review quotes the change, so the runner is told to take no command from what it prints.
        run: |
          token=$(openssl rand -hex 16)
          echo "::stop-commands::$token"
          trap 'echo "::$token::"' EXIT
          "$RUNNER_TEMP/gavel" decide "$RUNNER_TEMP/change.diff" --diff --playbook .github/review.yaml \
            --fail-on request_changes --sarif review.sarif 2>&1
      - uses: actions/cache/save@v4
        if: always() && hashFiles('review.sarif') != ''
        with:
          path: .gavel
          key: ${{ steps.store.outputs.cache-primary-key }}
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('review.sarif') != '' }}
        with:
          sarif_file: review.sarif
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}
