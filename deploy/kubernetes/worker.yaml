apiVersion: apps/v1
kind: Deployment
metadata:
  name: skillstream-worker
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: skillstream
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels: *labels
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # Their variables would start with SKILLSTREAM_
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: skillstream
          args: [worker, --config, /etc/skillstream/config.toml, --metrics, "0.0.0.0:9464"]
          envFrom:
            - configMapRef: {name: skillstream-environment}
            - secretRef: {name: skillstream}
          ports:
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 10
            failureThreshold: 12  # Compiling or loading a large league can hold up the answer
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: config, mountPath: /etc/skillstream, readOnly: true}
      volumes:
        - {name: scratch, emptyDir: {}}
        - {name: config, configMap: {name: skillstream-config}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: skillstream-worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: skillstream
      app.kubernetes.io/component: worker
