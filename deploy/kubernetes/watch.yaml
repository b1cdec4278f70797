# Keeps column statistics fresh with "analyze --watch", on a local Spark in one pod:
#
#   hadoop credential create spark.freshstats.store.password -provider localjceks://file$PWD/store.jceks
#   kubectl create secret generic freshstats-store --from-file=store.jceks
#   kubectl apply -f deploy/kubernetes/watch.yaml
#
# Adjust the image, the metastore's address, the store's URL and the tables. The image is the one
# that your queries run on, after "deploy/install --spark-home /opt/spark" and with the store's JDBC
# driver in /opt/spark/jars. It needs the same access to the tables' files as those queries.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: freshstats-watch
spec:
  # A second pod would only scan the same partitions again.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: freshstats-watch
  template:
    metadata:
      labels:
        app.kubernetes.io/name: freshstats-watch
    spec:
      # On SIGTERM the job cancels its scan and keeps the finished batches. Its exit code is then
      # 143, which is normal, although Kubernetes shows it as an error.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        # This is the user spark in Apache's images.
        runAsUser: 185
        fsGroup: 185
      containers:
        - name: watch
          image: freshstats-spark:0.3.0
          workingDir: /work
          command:
            - /opt/spark/bin/spark-submit
            - --master=local[2]
            - --driver-memory=2g
            - --conf=spark.local.dir=/work
            - --conf=spark.hadoop.hive.metastore.uris=thrift://hive-metastore:9083
            - --conf=spark.freshstats.store.url=jdbc:postgresql://postgres:5432/freshstats
            - --conf=spark.freshstats.store.user=freshstats
            - --conf=spark.hadoop.hadoop.security.credential.provider.path=localjceks://file/etc/freshstats/store.jceks
            - --class=io.freshstats.spark.Analyze
            - /opt/spark/jars/freshstats.jar
          args: ["*.*", --watch]
          resources:
            requests: {cpu: "2", memory: 3Gi}
            limits: {memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
          volumeMounts:
            - {name: work, mountPath: /work}
            - {name: store-password, mountPath: /etc/freshstats, readOnly: true}
      volumes:
        - name: work
          emptyDir: {}
        - name: store-password
          secret:
            secretName: freshstats-store
            defaultMode: 0440
