apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: dementia-risk
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: dementia-risk}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: dementia-risk
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: dementia-risk}
