{{- $files := dict "control.toml" (include "pmcp.control" .) -}}
{{- with .Values.approval }}{{ $_ := set $files "approval.json" . }}{{ end -}}
{{- range $team, $approval := .Values.teamApprovals -}}
{{- $_ := set $files (printf "approval.%s.json" $team) $approval -}}
{{- end -}}
{{- range $key, $text := omit $files "control.toml" -}}
{{- if not (fromJson $text).checksum -}}
{{- fail (printf "%s is no approval. Give `approval` and `teamApprovals` the approval.json that `harness host approve` wrote, with --set-file." $key) -}}
{{- end -}}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-control
  {{- include "pmcp.metadata" (list . "gateway") | nindent 2 }}
data: {{ toJson $files }}
