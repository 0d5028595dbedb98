apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509: {clientCAFile: /etc/kubernetes/certificate.pem}
cgroupDriver: systemd
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
# The cluster has no DNS server.
resolvConf: ""
