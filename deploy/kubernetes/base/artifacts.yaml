# Checkpoints and logs, for all pods. It needs a storage class with a shared file system.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: runctl-artifacts}
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 100Gi}}
