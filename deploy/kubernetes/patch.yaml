# Adds FreshStats to an existing metastore without changing its image:
#
#   kubectl patch deployment hive-metastore --patch-file deploy/kubernetes/patch.yaml
#
# Adjust three things: the name of the metastore's container; the init container's image, which is
# any that holds this release's jar, such as the one from deploy/docker/Dockerfile; and the listener
# lists. They REPLACE those of hive-site.xml, AN AUTHORIZER INCLUDED, and so must name your other
# listeners too, before ours. If the container already sets HADOOP_CLIENT_OPTS, keep its options.
# Hive 2.3 knows the two options only with hive. before them. From Hive 3 on, that spelling would
# lose to this one in a site file.
spec:
  template:
    spec:
      volumes:
        - name: freshstats
          emptyDir: {}
      initContainers:
        - name: freshstats
          image: freshstats-metastore:0.3.0
          # A metastore does not start with a listener that an older jar lacks.
          command:
            - sh
            - -c
            - >-
              grep FreshStatsPreListener.class /opt/hive/lib/freshstats.jar
              && cp /opt/hive/lib/freshstats.jar /freshstats/freshstats.jar
          volumeMounts:
            - name: freshstats
              mountPath: /freshstats
      containers:
        - name: metastore
          env:
            - name: HADOOP_CLIENT_OPTS
              value: >-
                -Dmetastore.event.listeners=io.freshstats.FreshStatsListener
                -Dmetastore.pre.event.listeners=io.freshstats.FreshStatsPreListener
          volumeMounts:
            - name: freshstats
              mountPath: /opt/hive/lib/freshstats.jar
              subPath: freshstats.jar
              readOnly: true
