# Copy model folders into this volume, then: kubectl rollout restart deployment/dementia-risk
# Every pod reads it, so it needs a storage class that many nodes can mount.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: dementia-risk-models
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
