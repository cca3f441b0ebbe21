name: kettle
question: Must the shop replace the kettle?
outcomes: [replace, deny]
policy: [policy.md]
