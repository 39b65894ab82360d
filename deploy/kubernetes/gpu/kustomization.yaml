# Gives each worker a GPU, through NVIDIA's device plugin. The image has to be your own, with
# a CUDA build of runctl or of your scripts' PyTorch.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: runctl-worker}
      spec:
        template:
          spec:
            tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
            containers:
              - name: worker
                resources: {limits: {nvidia.com/gpu: 1}}
