<!-- Apache Kafka's broker and console tools, for scripts/check-kafka.sh. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>gavel-kafka-broker</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <properties><kafka>4.2.0</kafka></properties>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>${kafka}</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-tools</artifactId><version>${kafka}</version></dependency>
  </dependencies>
</project>
