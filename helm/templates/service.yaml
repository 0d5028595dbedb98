apiVersion: v1
kind: Service
metadata:
  name: {{ include "pmcp.name" . | quote }}
  {{- include "pmcp.metadata" (list . "gateway") | nindent 2 }}
  annotations:
    {{- toYaml .Values.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "pmcp.labels" (list . "gateway") | nindent 4 }}
  ports:
    - name: mcp
      port: {{ int .Values.service.port }}
      targetPort: mcp
      appProtocol: {{ ternary "https" "http" .Values.tls.enabled }}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ quote .Release.Name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{ merge (include "pmcp.labels" (list . "gateway") | fromYaml) .Values.serviceMonitor.labels | toJson }}
spec:
  selector:
    {{- include "pmcp.selector" (list . "gateway") | nindent 4 }}
  endpoints:
    - port: mcp
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      authorization:
        credentials: { name: {{ include "pmcp.tokensSecret" . | quote }}, key: metrics }
      {{- if .Values.tls.enabled }}
      scheme: https
      tlsConfig:
        {{- if .Values.tls.existingSecret }}
        # Such a Secret may have no ca.crt, so its own certificate is what is trusted.
        serverName: {{ first .Values.hostNames | default (include "pmcp.serviceHost" .) | quote }}
        ca:
          secret: { name: {{ quote .Values.tls.existingSecret }}, key: tls.crt }
        {{- else }}
        serverName: {{ include "pmcp.serviceHost" . }}
        ca:
          secret: { name: {{ include "pmcp.tlsSecret" . }}, key: ca.crt }
        {{- end }}
      {{- end }}
{{- end }}
