# Apache Camel routes that feed Gavel from Kafka, and write its events back. README.md says how to run them.

- route:
    id: cases
    from:
      uri: kafka:{{env:CASES_TOPIC:gavel-cases}}
      parameters:
        brokers: "{{env:KAFKA_BROKERS}}"
        groupId: gavel
        autoOffsetReset: earliest
        valueDeserializer: org.apache.kafka.common.serialization.ByteArrayDeserializer
        # An offset is committed only once Gavel has stored the case, or its refusal is in Kafka.
        autoCommitEnable: false
        allowManualCommit: true
        kafkaManualCommitFactory: "#class:org.apache.camel.component.kafka.consumer.DefaultKafkaManualCommitFactory"
        breakOnFirstError: true
        sessionTimeoutMs: 10000
      steps:
        - setVariable: {name: offset, header: CamelKafkaManualCommit}
        - setVariable: {name: case, simple: "${body}"}
        # A record's headers must not steer the request.
        - removeHeaders: {pattern: "*"}
        - setHeader: {name: CamelHttpMethod, constant: POST}
        - setHeader: {name: Content-Type, constant: application/json}
        - setHeader: {name: Authorization, constant: "Bearer {{env:GAVEL_TOKEN}}"}
        - to: "{{env:GAVEL_URL}}/v1/cases?throwExceptionOnFailure=false"
        - choice:
            when:
              # These will never be accepted as they are.
              - simple: "${header.CamelHttpResponseCode} in '400,409,413,422'"
                steps:
                  - removeHeaders: {pattern: "*"}
                  - setHeader: {name: problem, simple: "${bodyAs(String)}"}
                  - setBody: {variable: case}
                  - to: kafka:{{env:REJECTED_TOPIC:gavel-rejected}}?brokers={{env:KAFKA_BROKERS}}&valueSerializer=org.apache.kafka.common.serialization.ByteArraySerializer
              - simple: "${header.CamelHttpResponseCode} !in '200,202'"
                steps:
                  - throwException: {exceptionType: java.io.IOException, message: "Gavel answered ${header.CamelHttpResponseCode}"}
        - script: {groovy: "exchange.getVariable('offset').commit()"}

- route:
    id: verdicts
    from:
      # Gavel sends an event again until this answers 2xx, which it does once Kafka has it.
      uri: netty-http:http://{{env:WEBHOOK_LISTEN:127.0.0.1:7421}}/events?httpMethodRestrict=POST&chunkedMaxContentLength=16777216&muteException=true
      steps:
        - convertBodyTo: {type: java.lang.String, charset: UTF-8}
        - choice:
            when:
              - groovy: |
                  def (id, sent, signatures) = ['id', 'timestamp', 'signature'].collect { request.getHeader("webhook-$it", '', String) }
                  def mac = javax.crypto.Mac.getInstance('HmacSHA256')
                  mac.init(new javax.crypto.spec.SecretKeySpec((System.getenv('WEBHOOK_SECRET') - 'whsec_').decodeBase64(), 'HmacSHA256'))
                  def due = ('v1,' + mac.doFinal("$id.$sent.$body".getBytes('UTF-8')).encodeBase64()).bytes
                  sent.isLong() && Math.abs(System.currentTimeMillis().intdiv(1000) - sent.toLong()) < 300 &&
                    signatures.split(' ').any { java.security.MessageDigest.isEqual(it.bytes, due) }
                steps:
                  - removeHeaders: {pattern: "*", excludePattern: webhook-id}
                  - setHeader:
                      name: kafka.KEY
                      groovy: "def result = new groovy.json.JsonSlurper().parseText(body).data; result.playbook + '/' + result.id"
                  - to: kafka:{{env:VERDICTS_TOPIC:gavel-verdicts}}?brokers={{env:KAFKA_BROKERS}}&maxRequestSize=16777216
                  - removeHeaders: {pattern: "*"}
                  - setHeader: {name: CamelHttpResponseCode, constant: "204"}
            otherwise:
              steps:
                - removeHeaders: {pattern: "*"}
                - setHeader: {name: CamelHttpResponseCode, constant: "401"}
        - setBody: {constant: ""}
