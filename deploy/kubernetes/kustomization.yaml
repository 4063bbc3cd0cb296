# Put in your image and servers, create the secret that docs/operations.md describes, then: kubectl apply -k .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [worker.yaml, web.yaml]
images:
  - name: skillstream
    newName: skillstream
    newTag: 0.1.0
configMapGenerator:
  - name: skillstream-environment
    literals:
      - SKILLSTREAM_KAFKA=kafka:9092
      - SKILLSTREAM_REDIS=redis://redis:6379
      - SKILLSTREAM_PREFIX=skillstream
  - name: skillstream-config
    files: [config.toml]
