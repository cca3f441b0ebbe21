webhooks:
  - name: kafka
    url: http://127.0.0.1:7421/events
    secret_env: WEBHOOK_SECRET
    events: [verdict]
    from: 1
