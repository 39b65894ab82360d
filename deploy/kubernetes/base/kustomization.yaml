apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [artifacts.yaml, server.yaml, worker.yaml, evaluator.yaml]
images:
  - {name: runctl, newName: runctl, newTag: latest}
# ../make_secrets.sh writes the files. Runs can read what their worker can, so the key is apart.
secretGenerator:
  - {name: runctl-access, files: [secrets/token, secrets/ca.crt]}
  - {name: runctl-tls, type: kubernetes.io/tls, files: [secrets/tls.crt, secrets/tls.key]}
