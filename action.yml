name: pmcp-harness
description: Install a confined browser and desktop for AI agents, approve the project's hosts, check the runner, and replay flows.

inputs:
  digest:
    description: The digest of [host] in pmcp.toml that a person has reviewed. Without it, nothing is approved.
    default: ""
  project:
    description: The folder that holds pmcp.toml.
    default: .
  servers:
    description: The servers to set the runner up for, which is browser, desktop or both.
    default: browser
  flows:
    description: Flows to replay, or folders of them, one a line, from the project's folder. Start the app first.
    default: ""
  base-url:
    description: The address of the app, in place of the one that the flows were recorded on.
    default: ""
  config:
    description: A control.toml for the flows, with their secrets.
    default: ""
  strict:
    description: With true, a flow also fails on an uncaught error or a 5xx.
    default: "false"

outputs:
  approved:
    description: The directory to give to --approved.
    value: ${{ steps.set-up.outputs.approved }}
  reports:
    description: The folder with a report for each flow, and junit.xml. It is set even if a flow fails.
    value: ${{ steps.set-up.outputs.reports }}

runs:
  using: composite
  steps:
    - id: set-up
      shell: bash
      env:
        PMCP_ACTION_DIGEST: ${{ inputs.digest }}
        PMCP_ACTION_PROJECT: ${{ inputs.project }}
        PMCP_ACTION_SERVERS: ${{ inputs.servers }}
        PMCP_ACTION_FLOWS: ${{ inputs.flows }}
        PMCP_ACTION_BASE_URL: ${{ inputs.base-url }}
        PMCP_ACTION_CONFIG: ${{ inputs.config }}
        PMCP_ACTION_STRICT: ${{ inputs.strict }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action"
