{{- if not .Values.tokens.existingSecret -}}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "pmcp.tokensSecret" .)).data | default dict -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "pmcp.tokensSecret" . }}
  {{- include "pmcp.metadata" (list . "gateway") | nindent 2 }}
data:
  {{- range list "agents" "metrics" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
