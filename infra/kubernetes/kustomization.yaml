# It needs KEDA, and the three secrets that docs/operating/deploying.md makes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: worthit
resources: [ingest.yaml, fast.yaml, expensive.yaml, nightly.yaml, console.yaml, scaler.yaml]
images:
  # Your own build, with your config and flows in it.
  - { name: worthit, newName: registry.example/worthit, newTag: 0.1.0 }
