name: shapelint
description: Find shape bugs in NumPy neural networks
branding:
  icon: grid
  color: blue

inputs:
  paths:
    description: Files and directories to check, one to a line.
    default: "."
  args:
    description: Further flags for `shapelint check`, separated by spaces.
    default: ""
  output-format:
    description: One of github, full, concise, json, sarif, gitlab and junit.
    default: github
  python-version:
    description: The Python that runs shapelint, 3.15 or later. Later steps keep their own.
    default: "3.15"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false
    # Inputs reach the script as variables, so the shell never reads them as code.
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        SHAPELINT_OUTPUT_FORMAT: ${{ inputs.output-format }}
      run: |
        venv="$RUNNER_TEMP/shapelint"
        "$PYTHON" -m venv "$venv"
        bin="$venv/bin"
        [ -d "$bin" ] || bin="$venv/Scripts"
        "$bin/python" -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        set -f
        paths=()
        while IFS= read -r path; do
          [ -z "$path" ] || paths+=("$path")
        done <<< "$PATHS"
        # shellcheck disable=SC2086
        "$bin/shapelint" check $ARGS -- "${paths[@]}"
