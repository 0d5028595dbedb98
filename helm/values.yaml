# The guide is docs/kubernetes.md.

# The image that you built from the Dockerfile. The gateway and the workspaces run the same one.
image:
  repository: "" # required
  tag: "" # by default the chart's appVersion
  digest: "" # sha256:..., in place of the tag
  pullPolicy: IfNotPresent
  pullSecrets: [] # names of Secrets

# More of control.toml, as TOML text: permissions, teams, secrets. --set-file control=control.toml
control: ""
# The approval.json that `harness host approve` wrote, for the daemon's own token. --set-file approval=...
approval: ""
# The same for each team. --set-file teamApprovals.sales=...
teamApprovals: {}

# Existing Secrets, for the `env` and `file` of [secrets.NAME]. Only the gateway's pod gets them.
secrets:
  env: [] # each key of these Secrets becomes a variable
  files: [] # each key becomes the file /etc/pmcp-secrets/SECRET/KEY

tokens:
  # A Secret with the keys `agents` and `metrics`. Without it the chart makes one, and keeps it over upgrades.
  existingSecret: ""

tls:
  enabled: true
  # A Secret with tls.crt and tls.key. Without it the chart makes one, and keeps it until hostNames changes.
  existingSecret: ""

# Names by which clients reach the gateway, other than its Service's: an Ingress's or a load balancer's.
hostNames: []
clusterDomain: cluster.local

service:
  type: ClusterIP
  port: 7878
  annotations: {}

gateway:
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 1Gi }
  storage: 2Gi # it holds the activity log, which may reach log.max_size
  storageClass: ""
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}

workspaces:
  memory: 3Gi # request and limit
  cpu: 500m # request
  storage: 2Gi
  storageClass: ""
  runtimeClassName: ""
  nodeSelector: {}
  tolerations: []
  # A path under the kubelet's seccomp folder, or Unconfined.
  seccompProfile: pmcp-harness/seccomp.json
  # For nodes with AppArmor: pmcp-workspace, once policies/pmcp-workspace.apparmor is loaded there, or Unconfined.
  apparmorProfile: ""
  idleMinutes: 15 # then the pod is deleted, and its claim stays. 0: never
  sparePods: 0
  startSeconds: 45
  maxWorkspaces: 1000

# A DaemonSet that copies our seccomp profile from the image to each node that may run workspaces.
seccompInstaller:
  enabled: true
  # It needs a hostPath, which Pod Security's `baseline` refuses, so it runs outside the release's namespace.
  namespace: kube-system
  kubeletRoot: /var/lib/kubelet
  pullSecrets: [] # names of Secrets in that namespace

networkPolicy:
  enabled: true
  # Where workspaces may send DNS queries, as NetworkPolicy peers.
  dns:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: kube-system }
      podSelector:
        matchLabels: { k8s-app: kube-dns }
  # Whether workspaces reach public addresses on ports 80 and 443. Turn it off where all goes through a proxy.
  public: true
  # The ranges of the cluster's nodes, pods, Services and API server. They are cut out of every range that is
  # opened. Private ones are closed anyway, unless `allow` covers them.
  clusterCidrs: []
  # Approved private hosts, or a proxy, on TCP ports:
  #   - { cidr: 10.0.4.0/24, ports: [443] }
  #   - { namespace: staging, podLabels: { app: shop }, ports: [8080, 3000-3999] }
  allow: []
  # Who may reach the gateway, as NetworkPolicy peers. By default anyone; each request needs a token.
  gatewayFrom: []

# For the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
