# The sidecar in your application's own pod. It sees that pod alone, so workflows that cross pods need the chart.
# Put in your two images, and create the token for its web page:
#   kubectl create secret generic tangle --from-literal=admin-token="$(openssl rand -hex 24)"
apiVersion: v1
kind: ConfigMap
metadata:
  name: agents-tangle
data:
  tangle.yaml: |
    # The receivers stay on loopback, which only this pod can reach, so the application needs no token.
    admin:
      # The kubelet's probes and Prometheus come to the pod's address, and cannot reach loopback.
      endpoint: 0.0.0.0:8090
      # Where "kubectl port-forward POD 8090" puts it.
      external_url: http://127.0.0.1:8090
    auth:
      admin_token: ${env:TANGLE_ADMIN_TOKEN}
    limits:
      memory: 256MiB
      request: 16MiB
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agents
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: agents }
  template:
    metadata:
      labels: { app.kubernetes.io/name: agents }
    spec:
      # The sidecar is stopped after the application, and may then drain for 20 s.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        - name: tangle
          image: tangle-sidecar:0.1.0
          # This makes it a native sidecar: up before the first span, and still there for the last flush.
          restartPolicy: Always
          env:
            - name: TANGLE_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: { name: tangle, key: admin-token }
          ports:
            - { name: tangle-admin, containerPort: 8090 }
          # It has no readiness probe, which would take the application out of service along with it.
          startupProbe:
            httpGet: { path: /readyz, port: 8090 }
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: { path: /healthz, port: 8090 }
            timeoutSeconds: 5
            failureThreshold: 6
          # 64 MiB above limits.memory.
          resources:
            requests: { cpu: 50m, memory: 320Mi }
            limits: { memory: 320Mi }
          securityContext:
            runAsUser: 1000
            runAsGroup: 1000
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tangle-config, mountPath: /etc/tangle, readOnly: true }
            - { name: tangle-data, mountPath: /var/lib/tangle }
      containers:
        - name: agents
          image: example.com/your/agents:1.0.0
          env:
            - { name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://127.0.0.1:4318" }
            - { name: OTEL_EXPORTER_OTLP_PROTOCOL, value: http/protobuf }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
      volumes:
        - name: tangle-config
          configMap: { name: agents-tangle }
        # It outlives a restart of the container, and ends with the pod, as the pod's workflows do.
        - name: tangle-data
          emptyDir: { sizeLimit: 2Gi }
