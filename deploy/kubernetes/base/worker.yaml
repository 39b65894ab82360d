apiVersion: apps/v1
kind: Deployment
metadata: {name: runctl-worker}
spec:
  replicas: 2
  # A new pod could wait for ever for the GPU that an old one holds.
  strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  selector: {matchLabels: {app: runctl-worker}}
  template:
    metadata: {labels: {app: runctl-worker}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 57439, fsGroup: 57439, fsGroupChangePolicy: OnRootMismatch}
      # Longer than --grace, in which the trainers save.
      terminationGracePeriodSeconds: 150
      containers:
        - name: worker
          image: runctl
          args:
            - runctl-worker
            - --server=runctl-server:7447
            - --token-file=/etc/runctl/access/token
            - --ca-file=/etc/runctl/access/ca.crt
            - --advertise=$(POD_IP)
            - --metrics-listen=$(POD_IP):7449
            - --grace=2m
            - --log-format=json
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
          livenessProbe: {httpGet: {path: /metrics, port: 7449}, initialDelaySeconds: 30, timeoutSeconds: 10}
          resources: {requests: {cpu: 2, memory: 4Gi}}
          volumeMounts:
            - {name: shared, mountPath: /shared}
            - {name: access, mountPath: /etc/runctl/access}
            - {name: memory, mountPath: /dev/shm}
      volumes:
        - {name: shared, persistentVolumeClaim: {claimName: runctl-artifacts}}
        - {name: access, secret: {secretName: runctl-access}}
        - {name: memory, emptyDir: {medium: Memory}}
