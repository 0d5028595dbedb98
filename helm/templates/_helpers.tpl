{{/* The release's name begins the name of every object, a Service's among them. */}}
{{- define "pmcp.name" -}}
{{- if not (regexMatch "^[a-z]([a-z0-9-]{0,38}[a-z0-9])?$" .Release.Name) -}}
{{- fail "The release's name must be 1 to 40 small letters, digits and inner hyphens, and begin with a letter." -}}
{{- end -}}
{{- .Release.Name -}}
{{- end -}}

{{/* These three take a list of the root and a component. The gateway gives its pods the same labels. */}}
{{- define "pmcp.labels" -}}
app.kubernetes.io/name: pmcp-harness
app.kubernetes.io/instance: {{ include "pmcp.name" (first .) | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "pmcp.selector" -}}
matchLabels:
  {{- include "pmcp.labels" . | nindent 2 }}
{{- end -}}

{{- define "pmcp.metadata" -}}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "pmcp.labels" . | nindent 2 }}
{{- end -}}

{{- define "pmcp.image" -}}
{{- with .Values.image -}}
{{- required "Set image.repository to the image that you built from the Dockerfile and pushed." .repository -}}
{{- if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end -}}
{{- end -}}
{{- end -}}

{{- define "pmcp.tokensSecret" -}}
{{- .Values.tokens.existingSecret | default (printf "%s-tokens" .Release.Name) -}}
{{- end -}}

{{- define "pmcp.tlsSecret" -}}
{{- .Values.tls.existingSecret | default (printf "%s-tls" .Release.Name) -}}
{{- end -}}

{{- define "pmcp.serviceHost" -}}
{{- .Release.Name }}.{{ .Release.Namespace }}.svc
{{- end -}}

{{/* Every name of the gateway, with commas between. */}}
{{- define "pmcp.hostNames" -}}
{{- $service := include "pmcp.serviceHost" . -}}
{{- $own := list $service (printf "%s.%s" $service .Values.clusterDomain) (trimSuffix ".svc" $service) .Release.Name -}}
{{- concat $own (sortAlpha .Values.hostNames) | join "," | lower -}}
{{- end -}}

{{- define "pmcp.unprivileged" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
{{- end -}}
