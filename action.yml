name: tracectl
description: Convert coding agents' runs to traces, check them, and upload them.

inputs:
  path:
    description: Files, folders or archives to read, one on each line.
    required: true
  to:
    description: The format to write.
    default: atif
  output:
    description: The folder that gets one trace for each run.
    default: traces
  strict:
    description: Fail on an unknown or damaged record, an unpaired call or a wrong total.
    default: "false"
  checks:
    description: A tracectl.yaml. Its checks gate the step, and are attached as scores.
    default: ""
  upload:
    description: otlp, intake or braintrust. Nothing is sent if its key or endpoint is not in the environment.
    default: ""
  upload-flags:
    description: More flags for the upload, one on each line, such as --project=agents.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false
    - name: Build tracectl
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/tracectl/" ./cmd/tracectl
    - name: Convert, check and upload
      shell: bash
      # Inputs reach the script only as variables, so that none is ever read as shell code.
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_TO: ${{ inputs.to }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_CHECKS: ${{ inputs.checks }}
        INPUT_UPLOAD: ${{ inputs.upload }}
        INPUT_UPLOAD_FLAGS: ${{ inputs.upload-flags }}
      run: PATH="$RUNNER_TEMP/tracectl:$PATH" bash "$GITHUB_ACTION_PATH/.github/action.sh"
