apiVersion: apps/v1
kind: Deployment
metadata: {name: runctl-evaluator}
spec:
  replicas: 1
  selector: {matchLabels: {app: runctl-evaluator}}
  template:
    metadata: {labels: {app: runctl-evaluator}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 57439, fsGroup: 57439, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: evaluator
          image: runctl
          args:
            - runctl-evaluator
            - --server=runctl-server:7447
            - --token-file=/etc/runctl/access/token
            - --ca-file=/etc/runctl/access/ca.crt
            - --metrics-listen=$(POD_IP):7450
            - --log-format=json
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
          livenessProbe: {httpGet: {path: /metrics, port: 7450}, initialDelaySeconds: 30, timeoutSeconds: 10}
          resources: {requests: {cpu: 1, memory: 2Gi}}
          volumeMounts:
            - {name: shared, mountPath: /shared}
            - {name: access, mountPath: /etc/runctl/access}
            - {name: memory, mountPath: /dev/shm}
      volumes:
        - {name: shared, persistentVolumeClaim: {claimName: runctl-artifacts}}
        - {name: access, secret: {secretName: runctl-access}}
        - {name: memory, emptyDir: {medium: Memory}}
