{{/* The ranges of METADATA_RANGES in harness/policy/hosts.py. A test keeps the two equal. */}}
{{- define "pmcp.metadataRanges" -}}
169.254.169.0/24 169.254.170.0/24 169.254.0.23/32 169.254.42.42/32 100.100.100.200/32 168.63.129.16/32
192.0.0.192/32 fd00:ec2::/64 fd20:ce::254/128 fd00:c1::a9fe:a9fe/128 fd00:42::42/128 fd00:a9fe:a9fe::1/128
fe80::a9fe:a9fe/128
{{- end -}}

{{/* What the guard does not take for public, within 0.0.0.0/0 and 2000::/3. */}}
{{- define "pmcp.innerRanges" -}}
0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4
2001::/23 2001:db8::/32 2002::/16 3fff::/20
{{- end -}}

{{/* A range as its family and its leading bits, so that it begins every range within it. */}}
{{- define "pmcp.bits" -}}
{{- $address := splitList "/" . | first -}}
{{- $bits := "" -}}
{{- if contains ":" $address -}}
{{- $missing := sub 8 (splitList ":" $address | compact | len) | int -}}
{{- range replace "::" (printf ":%s" (repeat $missing "0:")) $address | splitList ":" | compact -}}
{{- $bits = printf "%s%016b" $bits (printf "0x%s" . | int) -}}
{{- end -}}
{{- else -}}
{{- range splitList "." $address }}{{ $bits = printf "%s%08b" $bits (atoi .) }}{{ end -}}
{{- end -}}
{{- len $bits }}:{{ trunc (splitList "/" . | last | atoi) $bits -}}
{{- end -}}

{{/* The peer for a range, less those of `closed`. Nothing, if it lies within one of them. */}}
{{- define "pmcp.ipBlock" -}}
{{- $bits := include "pmcp.bits" .cidr -}}
{{- $except := list -}}
{{- $isClosed := false -}}
{{- range .closed -}}
{{- $other := include "pmcp.bits" . -}}
{{- if hasPrefix $other $bits }}{{ $isClosed = true }}
{{- else if hasPrefix $bits $other }}{{ $except = append $except . }}{{ end -}}
{{- end -}}
{{- if not $isClosed }}{{ dict "ipBlock" (dict "cidr" .cidr "except" (uniq $except)) | toJson }}{{ end -}}
{{- end -}}
