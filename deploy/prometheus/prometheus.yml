# For the Compose file.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [rules.yaml]
scrape_configs:
  - job_name: gavel
    dns_sd_configs:
      - {names: [worker, api], type: A, port: 7421}
