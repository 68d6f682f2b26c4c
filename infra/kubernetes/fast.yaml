apiVersion: apps/v1
kind: Deployment
metadata:
  name: worthit-fast
spec:
  # KEDA sets the replicas.
  selector:
    matchLabels: { app.kubernetes.io/name: worthit, app.kubernetes.io/component: fast }
  template:
    metadata:
      labels: { app.kubernetes.io/name: worthit, app.kubernetes.io/component: fast }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      # More than claude.timeout and 40 seconds. A call that is cut short is booked at its full hold.
      terminationGracePeriodSeconds: 360
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worthit
          image: worthit
          args: [worker, fast, --concurrency, "50"]
          envFrom:
            - secretRef: { name: worthit }
            - secretRef: { name: worthit-providers }
          ports:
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
          resources:
            requests: { cpu: 100m, memory: 384Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: worthit-fast
spec:
  scaleTargetRef: { name: worthit-fast }
  # Never none: a report of danger must not wait for a pod.
  minReplicaCount: 1
  maxReplicaCount: 5
  triggers:
    - type: postgresql
      authenticationRef: { name: worthit-scaler }
      metadata:
        # A deferred case is not active, a parked one has no wake_at, and a delayed one's is still to come.
        query: >-
          select count(*) from worthit.cases
          where state = 'active' and queue = 'fast' and wake_at <= worthit.now()
        # For each worker: its cases at once, and as many again waiting.
        targetQueryValue: "200"
