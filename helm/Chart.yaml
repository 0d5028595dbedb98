apiVersion: v2
name: pmcp-harness
description: A confined browser and desktop for AI agents, with a pod for each workspace
type: application
version: 0.1.0
appVersion: 0.1.0
# User namespaces are on by default from 1.33.
kubeVersion: ">=1.33.0-0"
