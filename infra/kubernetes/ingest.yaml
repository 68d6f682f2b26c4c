apiVersion: apps/v1
kind: Deployment
metadata:
  name: worthit-ingest
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: worthit, app.kubernetes.io/component: ingest }
  template:
    metadata:
      labels: { app.kubernetes.io/name: worthit, app.kubernetes.io/component: ingest }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worthit
          image: worthit
          args: [ingest, --host, 0.0.0.0, --port, "8080"]
          envFrom:
            - secretRef: { name: worthit }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: metrics, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 5
          # The Service takes a moment to stop sending requests here.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: worthit-ingest
spec:
  selector: { app.kubernetes.io/name: worthit, app.kubernetes.io/component: ingest }
  ports:
    - { name: http, port: 80, targetPort: http }
