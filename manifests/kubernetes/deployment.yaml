apiVersion: apps/v1
kind: Deployment
metadata:
  name: offsetctl
spec:
  replicas: 1 # More are safe: the ledger decides between them.
  template:
    spec:
      serviceAccountName: offsetctl
      enableServiceLinks: false
      # Time to start the consumers that it has stopped. Raise it if your hooks are slower.
      terminationGracePeriodSeconds: 300
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: offsetctl
          image: offsetctl
          args: [run, --listen, ":9464", --webhook-listen, ":9465", --log-format, json]
          env:
            - {name: OFFSETCTL_CONFIG, value: /etc/offsetctl/config/config.yaml}
            - {name: XDG_CACHE_HOME, value: /var/cache}
          ports:
            - {name: http, containerPort: 9464}
            - {name: webhook, containerPort: 9465}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/offsetctl/config, readOnly: true}
            - {name: secrets, mountPath: /etc/offsetctl/secrets, readOnly: true}
            - {name: cache, mountPath: /var/cache}
      volumes:
        - name: config
          configMap: {name: offsetctl}
        - name: secrets
          secret: {secretName: offsetctl, optional: true, defaultMode: 0440}
        - name: cache
          emptyDir: {}
