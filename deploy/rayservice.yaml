# KubeRay, with a GPU for each replica. Serve adds replicas under load, and Ray adds their workers.
# Push the image of deploy/Dockerfile to your registry, name it below, and make the secret:
#   kubectl create secret generic dragoman --from-literal=api-keys=YOUR_KEYS \
#     --from-literal=database-url=postgresql://USER:PASSWORD@HOST/DATABASE
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: dragoman
spec:
  serveConfigV2: |
    http_options:
      host: 0.0.0.0
      port: 8000
    applications:
      - name: dragoman
        route_prefix: /
        import_path: dragoman_serve.deployments.application:build
        args:
          catalog: builtin
          device: cuda
          gpus_per_replica: 1
          cpus_per_replica: 2
          replicas: 1
          max_replicas: 4
          gateways: 2
          # Without keys, only these names are answered. Add your ingress's.
          allowed_hosts: [dragoman-serve-svc, "*.svc", "*.svc.cluster.local"]
        deployments:
          - name: gateway
            max_replicas_per_node: 1 # so that a lost node takes only one
  rayClusterConfig:
    rayVersion: 2.61.0
    enableInTreeAutoscaling: true
    autoscalerOptions:
      idleTimeoutSeconds: 300
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # no model runs here
      template:
        spec:
          securityContext: &unprivileged
            runAsNonRoot: true
            runAsUser: 10001
            fsGroup: 10001
          terminationGracePeriodSeconds: 70 # longer than Ray's drain, below
          containers:
            - name: head
              image: &image dragoman:0.1.0
              env: &env
                - name: DRAGOMAN_API_KEYS
                  valueFrom:
                    secretKeyRef: {name: dragoman, key: api-keys}
                - name: DRAGOMAN_DATABASE_URL
                  valueFrom:
                    secretKeyRef: {name: dragoman, key: database-url}
                # When a pod is deleted, Ray lets requests finish for this long. Its default is 30.
                - {name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S, value: "65"}
                - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
                - {name: RAY_SERVE_FORCE_STOP_UNHEALTHY_REPLICAS, value: "1"}
              ports:
                - {name: gcs-server, containerPort: 6379}
                - {name: dashboard, containerPort: 8265}
                - {name: serve, containerPort: 8000}
              resources:
                requests: {cpu: "2", memory: 4Gi}
                limits: {cpu: "2", memory: 4Gi}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 1
        minReplicas: 1
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            securityContext: *unprivileged
            terminationGracePeriodSeconds: 70
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            volumes:
              - {name: models, emptyDir: {}}
            containers:
              - name: worker
                image: *image
                env: *env
                volumeMounts:
                  - {name: models, mountPath: /models}
                resources:
                  requests: {cpu: "4", memory: 12Gi, nvidia.com/gpu: 1}
                  limits: {cpu: "4", memory: 12Gi, nvidia.com/gpu: 1}
