# For a Prometheus on the Compose file's network, worthit_default. A service's name resolves to all its replicas.
global:
  scrape_interval: 30s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: worthit
    dns_sd_configs:
      - { names: [ingest, fast, expensive, nightly, console], type: A, port: 9464 }
