apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: worthit-scaler
spec:
  secretTargetRef:
    - { parameter: connection, name: worthit-scaler, key: DATABASE_URL }
