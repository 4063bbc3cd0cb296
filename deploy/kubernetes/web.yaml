# It starts only if the secret holds SKILLSTREAM_WEB_TOKEN, or you add --public.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: skillstream-web
spec:
  replicas: 1
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: skillstream
      app.kubernetes.io/component: web
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # Their variables would start with SKILLSTREAM_
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: web
          image: skillstream
          args: [web, --host, 0.0.0.0]
          envFrom:
            - configMapRef: {name: skillstream-environment}
            - secretRef: {name: skillstream}
          ports:
            - {name: http, containerPort: 8765}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 12  # Compiling or loading a large league can hold up the answer
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: scratch, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: skillstream-web
spec:
  selector:
    app.kubernetes.io/name: skillstream
    app.kubernetes.io/component: web
  ports:
    - {name: http, port: 80, targetPort: http}
