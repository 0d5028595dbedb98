{{- $name := include "pmcp.name" . -}}
{{- $annotations := deepCopy .Values.gateway.podAnnotations -}}
{{- if and .Values.tls.enabled (not .Values.tls.existingSecret) }}
{{- $hosts := include "pmcp.hostNames" . -}}
{{- $kept := lookup "v1" "Secret" .Release.Namespace (include "pmcp.tlsSecret" .) -}}
{{- $files := $kept.data -}}
{{- if ne $hosts (dig "metadata" "annotations" "pmcp-harness/host-names" "" $kept) -}}
{{- /* The authority's key is not kept, so trusting it trusts this one certificate. */ -}}
{{- $authority := genCA (printf "pmcp-harness %s" $name) 825 -}}
{{- $made := genSignedCert $name (list "127.0.0.1" "::1") (append (splitList "," $hosts) "localhost") 825 $authority -}}
{{- $files = dict "ca.crt" (b64enc $authority.Cert) "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) -}}
{{- end -}}
{{- /* The gateway reads its certificate at its start, so a new one must replace the pod. */ -}}
{{- $_ := set $annotations "pmcp-harness/certificate" (get $files "tls.crt" | sha256sum) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "pmcp.tlsSecret" . }}
  {{- include "pmcp.metadata" (list . "gateway") | nindent 2 }}
  annotations:
    pmcp-harness/host-names: {{ quote $hosts }}
type: kubernetes.io/tls
data: {{ toJson $files }}
{{- end }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}-gateway
  {{- include "pmcp.metadata" (list . "gateway") | nindent 2 }}
  annotations:
    # The workspaces' claims outlast an uninstall too, and only this one says whose they are.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: {{ .Values.gateway.storage }}
  {{- with .Values.gateway.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ quote $name }}
  {{- include "pmcp.metadata" (list . "gateway") | nindent 2 }}
spec:
  # One daemon owns a state folder.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    {{- include "pmcp.selector" (list . "gateway") | nindent 4 }}
  template:
    metadata:
      labels:
        {{- include "pmcp.labels" (list . "gateway") | nindent 8 }}
      annotations:
        {{- toYaml $annotations | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}-gateway
      automountServiceAccountToken: true
      enableServiceLinks: false
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      nodeSelector: {{ toJson .Values.gateway.nodeSelector }}
      tolerations: {{ toJson .Values.gateway.tolerations }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        # Or each start would open the private files of the state folder to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: gateway
          image: {{ include "pmcp.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - harness
            - daemon
            - run
            - --remote
            - --port=7878
            {{- if .Values.approval }}
            - --approved=/etc/pmcp/approvals/daemon
            {{- end }}
            {{- if .Values.tls.enabled }}
            - --tls-cert=/etc/pmcp-tls/tls.crt
            - --tls-key=/etc/pmcp-tls/tls.key
            {{- end }}
          env:
            # The image's PMCP_HOME would put control.toml in the state folder. With these, every command
            # finds /etc/pmcp/control.toml, and its state in a folder of its own on the claim, whose top is root's.
            - { name: PMCP_HOME, value: "" }
            - { name: XDG_CONFIG_HOME, value: /etc }
            - { name: XDG_STATE_HOME, value: /var/lib/gateway }
            - { name: PMCP_SERVICE, value: "1" }
            {{- range $variable, $key := dict "PMCP_CONTROL_TOKEN" "agents" "PMCP_METRICS_TOKEN" "metrics" }}
            - name: {{ $variable }}
              valueFrom:
                secretKeyRef: { name: {{ include "pmcp.tokensSecret" $ | quote }}, key: {{ $key }} }
            {{- end }}
          {{- with .Values.secrets.env }}
          envFrom:
            {{- range . }}
            - secretRef: { name: {{ quote . }} }
            {{- end }}
          {{- end }}
          ports:
            - { name: mcp, containerPort: 7878 }
          {{- $scheme := ternary "HTTPS" "HTTP" .Values.tls.enabled }}
          startupProbe:
            httpGet: { path: /readyz, port: mcp, scheme: {{ $scheme }} }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /readyz, port: mcp, scheme: {{ $scheme }} }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: mcp, scheme: {{ $scheme }} }
            timeoutSeconds: 10
            failureThreshold: 6
          resources: {{ toJson .Values.gateway.resources }}
          securityContext:
            {{- include "pmcp.unprivileged" . | nindent 12 }}
          volumeMounts:
            - { name: state, mountPath: /var/lib/gateway }
            - { name: tmp, mountPath: /tmp }
            # As a folder, since a file that is mounted alone is never updated.
            - { name: control, mountPath: /etc/pmcp, readOnly: true }
            {{- if .Values.tls.enabled }}
            - { name: tls, mountPath: /etc/pmcp-tls, readOnly: true }
            {{- end }}
            {{- range $index, $secret := .Values.secrets.files }}
            - { name: secret-{{ $index }}, mountPath: /etc/pmcp-secrets/{{ $secret }}, readOnly: true }
            {{- end }}
      volumes:
        - name: state
          persistentVolumeClaim: { claimName: {{ $name }}-gateway }
        - name: tmp
          emptyDir: {}
        - name: control
          configMap:
            name: {{ $name }}-control
            items:
              - { key: control.toml, path: control.toml }
              {{- if .Values.approval }}
              - { key: approval.json, path: approvals/daemon/approval.json }
              {{- end }}
              {{- range $team, $_ := .Values.teamApprovals }}
              - { key: approval.{{ $team }}.json, path: approvals/teams/{{ $team }}/approval.json }
              {{- end }}
        {{- if .Values.tls.enabled }}
        - name: tls
          secret: { secretName: {{ include "pmcp.tlsSecret" . | quote }}, defaultMode: 288 } # 0440
        {{- end }}
        {{- range $index, $secret := .Values.secrets.files }}
        - name: secret-{{ $index }}
          secret: { secretName: {{ quote $secret }}, defaultMode: 288 }
        {{- end }}
