{{/* control.toml: the `control` value, with what the chart decides set in it. */}}
{{- define "pmcp.control" -}}
{{- $control := fromToml .Values.control -}}
{{- with $control.Error }}{{ fail (printf "The value `control` is not valid TOML: %v" .) }}{{ end -}}
{{- if hasKey $control "kubernetes" -}}
{{- fail "Take [kubernetes] out of the value `control`. The chart writes it, from `image` and `workspaces`." -}}
{{- end -}}

{{- $daemon := $control.daemon | default dict -}}
{{- range $key, $value := dict "backend" "kubernetes" "host_names" (include "pmcp.hostNames" . | splitList ",") -}}
{{- if hasKey $daemon $key -}}
{{- fail (printf "Take daemon.%s out of the value `control`. The chart writes it; more names go in `hostNames`." $key) -}}
{{- end -}}
{{- $_ := set $daemon $key $value -}}
{{- end -}}
{{- $_ := set $control "daemon" $daemon -}}

{{- $teams := $control.teams | default dict -}}
{{- range $team, $_ := .Values.teamApprovals -}}
{{- if not (hasKey $teams $team) -}}
{{- fail (printf "teamApprovals.%s is for no team. Add [teams.%s] to the value `control`." $team $team) -}}
{{- end -}}
{{- $_ := set (get $teams $team) "approved" (printf "approvals/teams/%s" $team) -}}
{{- end -}}

{{- $pods := .Values.workspaces -}}
{{- $tolerations := list -}}
{{- range $pods.tolerations -}}
{{- $toleration := omit . "tolerationSeconds" -}}
{{- if hasKey . "tolerationSeconds" }}{{ $_ := set $toleration "toleration_seconds" (int .tolerationSeconds) }}{{ end -}}
{{- $tolerations = append $tolerations $toleration -}}
{{- end -}}
{{- /* Helm reads each number of a values file as a float, hence `int`. */ -}}
{{- $kubernetes := dict
  "name" (include "pmcp.name" .)
  "namespace" .Release.Namespace
  "image" (include "pmcp.image" .)
  "image_pull_policy" .Values.image.pullPolicy
  "service_account" (printf "%s-workspace" .Release.Name)
  "memory" $pods.memory
  "cpu" (toString $pods.cpu)
  "storage" $pods.storage
  "seccomp_profile" $pods.seccompProfile
  "idle_minutes" $pods.idleMinutes
  "spare_pods" (int $pods.sparePods)
  "start_seconds" $pods.startSeconds
  "max_workspaces" (int $pods.maxWorkspaces)
-}}
{{- range $key, $value := dict
  "image_pull_secrets" .Values.image.pullSecrets
  "storage_class" $pods.storageClass
  "runtime_class" $pods.runtimeClassName
  "node_selector" $pods.nodeSelector
  "tolerations" $tolerations
  "apparmor_profile" $pods.apparmorProfile
-}}
{{- if $value }}{{ $_ := set $kubernetes $key $value }}{{ end -}}
{{- end -}}
{{- $_ := set $control "kubernetes" $kubernetes -}}
# Written by Helm. Change it with `helm upgrade`.
{{ toToml $control }}
{{- end -}}
