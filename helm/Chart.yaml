apiVersion: v2
name: tangle-sidecar
description: Finds deadlocks, livelocks, stalls and handoff cycles in the OpenTelemetry traces of multi-agent workflows
type: application
version: 0.1.0
appVersion: 0.1.0
# For a preStop hook that sleeps without a shell.
kubeVersion: ">=1.30.0-0"
keywords: [opentelemetry, agents, deadlock]
