{{- $installer := .Values.seccompInstaller -}}
{{- $profile := .Values.workspaces.seccompProfile -}}
{{- if and $installer.enabled (ne $profile "Unconfined") -}}
{{- $labels := set (include "pmcp.labels" (list . "seccomp") | fromYaml) "pmcp-harness/namespace" .Release.Namespace -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-seccomp.{{ .Release.Namespace }}
  namespace: {{ quote $installer.namespace }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels: {{ toJson $labels }}
  updateStrategy:
    rollingUpdate: { maxUnavailable: 100% }
  template:
    metadata:
      labels: {{ toJson $labels }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- with $installer.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      nodeSelector: {{ merge (dict "kubernetes.io/os" "linux") .Values.workspaces.nodeSelector | toJson }}
      tolerations: {{ toJson .Values.workspaces.tolerations }}
      securityContext:
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # Root, since the folder is root's. It has no capability, and sees no other folder of the node.
        - name: copy
          image: {{ include "pmcp.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - python
            - -c
            - |
              import sys
              from pathlib import Path
              from harness.paths import shipped, write_atomically
              write_atomically(Path(sys.argv[1]), shipped("policies/seccomp.json").read_bytes(), 0o644)
            - /profiles/{{ base $profile }}
          resources:
            requests: { cpu: 1m, memory: 16Mi }
            limits: { memory: 128Mi }
          securityContext:
            runAsUser: 0
            runAsGroup: 0
            {{- include "pmcp.unprivileged" . | nindent 12 }}
          volumeMounts:
            - { name: profiles, mountPath: /profiles }
      containers:
        # A DaemonSet's pod must keep running. That also keeps the image on the node, for a quick start.
        - name: wait
          image: {{ include "pmcp.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [sleep, infinity]
          resources:
            requests: { cpu: 1m, memory: 16Mi }
            limits: { memory: 32Mi }
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            {{- include "pmcp.unprivileged" . | nindent 12 }}
      volumes:
        - name: profiles
          hostPath:
            path: {{ printf "%s/seccomp/%s" $installer.kubeletRoot (dir $profile) | clean | quote }}
            type: DirectoryOrCreate
{{- end }}
