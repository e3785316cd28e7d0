# docs/deploy.md explains the chart. A key that is not in values.schema.json is an error.

# No registry has this image: build the Dockerfile, and push it to yours.
image:
  repository: tangle-sidecar
  # By default, the chart's appVersion.
  tag: ""
  # sha256:…, which then decides in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
# In place of the chart's name, and of the whole name of each object. Neither can change on an upgrade.
nameOverride: ""
fullnameOverride: ""
# For every object and pod.
commonLabels: {}

# For all the pods. None of them calls the Kubernetes API, so its token is not mounted.
serviceAccount:
  create: false
  # By default, the release's full name if it is created, and otherwise the namespace's default.
  name: ""
  annotations: {}

# More than one takes collector.enabled or externalRouting. A change moves running workflows: see docs/replicas.md.
# 0 stops the Collectors too, and keeps the volumes.
replicaCount: 1
# Says that a Collector of your own routes each workflow to one pod. No Service then spreads spans over the pods.
externalRouting: false

# The sidecar's limits.memory. Its container requests, and is limited to, 64Mi more.
memory: 512Mi
# For anything but memory.
resources:
  requests:
    cpu: 100m

# As in config.example.yaml, less the endpoints, auth, storage.directory and limits.memory, which the chart sets.
# It goes into a ConfigMap, so write a secret as ${env:NAME} with extraEnv, or as ${file:PATH} with extraVolumes.
config: {}
# config:
#   admin:
#     external_url: https://${env:POD_NAME}.tangle.example.com
#   exporters:
#     otlp: { endpoint: "http://tempo.monitoring:4318", forward: true }

# "[::]" in an IPv6 cluster.
listenAddress: 0.0.0.0

auth:
  # A Secret of yours with both keys. Without it, Helm generates one and keeps it across upgrades.
  # Argo CD and "helm template" cannot read the cluster, and would change the tokens each time.
  existingSecret: ""
  tokenKey: token
  adminTokenKey: admin-token

# Kubernetes refuses a change to these on an upgrade.
persistence:
  # Without it, detections and open waits end with the pod.
  enabled: true
  # Half of it is the default for config.storage.max_size. Keep that above memory.
  size: 4Gi
  # By default, the cluster's own.
  storageClass: ""

# The Service that applications send to. Only as a ClusterIP does it have the admin port.
service:
  type: ClusterIP
  annotations: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities:
    drop: [ALL]

podAnnotations: {}
podLabels: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
nodeSelector: {}
tolerations: []
affinity: {}
# By default, pods prefer different nodes.
topologySpreadConstraints: []
priorityClassName: ""

# The OpenTelemetry Collectors that route each workflow to one replica. They have the sidecar's security contexts.
# With them, config.detectors.grace is 20s by default.
# The keys from podAnnotations to priorityClassName can be given here too.
collector:
  enabled: false
  # trace or workflow. docs/replicas.md says which runs each keeps together.
  routeBy: trace
  replicaCount: 2
  image:
    repository: ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector-contrib
    tag: 0.165.0
    digest: ""
    pullPolicy: IfNotPresent
  memory: 512Mi
  resources:
    requests:
      cpu: 100m
  # Merged over deploy/collector/route-by-trace.yaml. A list replaces the one that is there.
  config: {}

# One pod of each kind may be evicted at a time, so a lone replica does not hold up a drain.
podDisruptionBudget:
  enabled: true

# Lets in only these peers, each written as an item of a NetworkPolicy's "from".
networkPolicy:
  enabled: false
  # To the OTLP ports. By default, the release's namespace.
  senders:
    - podSelector: {}
  # To the admin port: Prometheus, an ingress controller, and senders of REST events.
  operators:
    - podSelector: {}
  # A NetworkPolicy's egress rules, for the sidecars. With none, they may call anything. Remember DNS.
  egress: []

# These two need the Prometheus Operator. Give them the labels that your Prometheus selects by.
serviceMonitor:
  enabled: false
  labels: {}
  # Several alerts look five minutes back, so keep it at a minute or less.
  interval: 30s
  # For when config.admin.tls is set.
  tlsConfig: {}
prometheusRule:
  enabled: false
  labels: {}
  # The names of alerts to leave out.
  without: []

# A ConfigMap with the dashboard, for a Grafana that loads those with these labels.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
