global:
  scrape_interval: 5s
  evaluation_interval: 15s
rule_files:
  - alerts.yml
scrape_configs:
  - job_name: dragoman
    authorization:
      credentials_file: /secrets/metrics/key
    static_configs:
      - targets: ["dragoman:8000"]
