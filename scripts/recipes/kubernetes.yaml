# One run as an Indexed Job, and a Job that merges it. docs/scale-out.md says how to apply them.
# The image is the one that scripts/Dockerfile builds.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: bench-results
  labels: { app: phasebench, stage: run }
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 10Gi }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: bench-shards
  labels: { app: phasebench, stage: run }
spec:
  completionMode: Indexed
  completions: 8 # the same as SHARDS below
  parallelism: 8
  backoffLimitPerIndex: 3 # a new pod resumes its shard
  podReplacementPolicy: Failed # the old pod holds the folder's lock until it has ended
  podFailurePolicy:
    rules:
      - action: FailJob # bad settings fail every shard, however often it is tried
        onExitCodes: { containerName: bench, operator: In, values: [2] }
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: bench
          image: registry.example.com/phasebench:0.1.0
          command: [sh, -c]
          args:
            - |
              shard=`expr "$JOB_COMPLETION_INDEX" + 1`
              exec bench run --shard "$shard/$SHARDS" --out "/results/shards/$shard"
          env:
            - { name: SHARDS, value: "8" }
            - { name: BENCH_REPEATS, value: "3" }
            - { name: BENCH_BUDGET, value: "10" } # for each shard
          envFrom:
            - secretRef: { name: bench } # BENCH_MODEL and its provider's key
          resources:
            requests: { cpu: "2", memory: 4Gi }
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: bench-results }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: bench-merge
  labels: { app: phasebench, stage: merge }
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: bench
          image: registry.example.com/phasebench:0.1.0
          command: [sh, -c, "exec bench merge /results/shards/* --out /results/run"]
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: bench-results }
