apiVersion: v1
kind: Service
metadata:
  name: dementia-risk
  labels: {app.kubernetes.io/name: dementia-risk}
spec:
  selector: {app.kubernetes.io/name: dementia-risk}
  ports:
    - {name: http, port: 80, targetPort: http}
