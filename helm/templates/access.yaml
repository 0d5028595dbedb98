{{- $name := include "pmcp.name" . -}}
{{- range list "gateway" "workspace" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}-{{ . }}
  {{- include "pmcp.metadata" (list $ .) | nindent 2 }}
automountServiceAccountToken: false
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-gateway
  {{- include "pmcp.metadata" (list . "gateway") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [pods, persistentvolumeclaims]
    verbs: [create, list, watch, patch, delete]
  # Each pod's own key. It goes with its pod, and is never read back.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  # Why a pod does not start.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-gateway
  {{- include "pmcp.metadata" (list . "gateway") | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}-gateway
subjects:
  - kind: ServiceAccount
    name: {{ $name }}-gateway
    namespace: {{ .Release.Namespace | quote }}
