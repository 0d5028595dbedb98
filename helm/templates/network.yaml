{{- if .Values.networkPolicy.enabled -}}
{{- $policy := .Values.networkPolicy -}}
{{- $closed := concat (regexSplit "\\s" (include "pmcp.metadataRanges" .) -1) $policy.clusterCidrs -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-workspace
  {{- include "pmcp.metadata" (list . "workspace") | nindent 2 }}
spec:
  podSelector:
    {{- include "pmcp.selector" (list . "workspace") | nindent 4 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            {{- include "pmcp.selector" (list . "gateway") | nindent 12 }}
      ports:
        - { protocol: TCP, port: 7879 }
  # A rule with an empty `to` would open every address, so none is written without one.
  egress:
    {{- with $policy.dns }}
    - to: {{ toJson . }}
      ports:
        - { protocol: UDP, port: 53 }
        - { protocol: TCP, port: 53 }
    {{- end }}
    {{- if $policy.public }}
    {{- $inner := concat (regexSplit "\\s" (include "pmcp.innerRanges" .) -1) $closed }}
    {{- range list "0.0.0.0/0" "2000::/3" }}
    {{- with include "pmcp.ipBlock" (dict "cidr" . "closed" $inner) }}
    - to: [{{ . }}]
      ports:
        - { protocol: TCP, port: 80 }
        - { protocol: TCP, port: 443 }
    {{- end }}
    {{- end }}
    {{- end }}
    {{- range $policy.allow }}
    - to:
        {{- if .cidr }}
        {{- $refusal := printf "networkPolicy.allow: %s is a metadata address, or lies in clusterCidrs. Give a host of the cluster by `namespace` and `podLabels`." .cidr }}
        - {{ include "pmcp.ipBlock" (dict "cidr" .cidr "closed" $closed) | required $refusal }}
        {{- else }}
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: {{ quote .namespace }} }
          podSelector:
            matchLabels: {{ toJson .podLabels }}
        {{- end }}
      ports:
        {{- range .ports }}
        {{- $ends := toString . | splitList "-" }}
        - protocol: TCP
          port: {{ first $ends }}
          {{- range rest $ends }}
          endPort: {{ . }}
          {{- end }}
        {{- end }}
    {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-gateway
  {{- include "pmcp.metadata" (list . "gateway") | nindent 2 }}
spec:
  podSelector:
    {{- include "pmcp.selector" (list . "gateway") | nindent 4 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - { protocol: TCP, port: 7878 }
      {{- with $policy.gatewayFrom }}
      from: {{ toJson . }}
      {{- end }}
{{- end }}
