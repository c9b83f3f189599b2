apiVersion: apps/v1
kind: Deployment
metadata:
  name: dementia-risk
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: dementia-risk}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: dementia-risk}
    spec:
      automountServiceAccountToken: false
      # Otherwise Kubernetes sets DEMENTIA_RISK_PORT to the Service's tcp:// address.
      enableServiceLinks: false
      # The pause before SIGTERM, the 30 seconds that requests get to finish, and 4 to log any that are cut.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: dementia-risk
          image: dementia-risk
          args: [serve]
          env:
            # Remove this one, and the `models` volume, to serve the bundled models.
            - {name: DEMENTIA_RISK_MODELS, value: /models}
            - {name: DEMENTIA_RISK_WORKERS, value: "2"}
          envFrom:
            - secretRef: {name: dementia-risk}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            # Traffic keeps coming until every proxy has heard that the pod is leaving.
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            # What two workers may hold when every limit is reached. docs/operations.md has the sum.
            limits: {memory: 7Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: dementia-risk-models, readOnly: true}
        # The ids of spent tokens, and .xlsx answers while they are built.
        - name: scratch
          emptyDir: {medium: Memory, sizeLimit: 128Mi}
