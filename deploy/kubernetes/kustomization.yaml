# kubectl create secret generic dementia-risk --from-literal=DEMENTIA_RISK_API_KEYS="$(openssl rand -hex 32)"
# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml, scaling.yaml, models.yaml]
images:
  - {name: dementia-risk, newName: dementia-risk, newTag: 0.2.0}  # where you pushed the Dockerfile's image
