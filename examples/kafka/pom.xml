<!-- What gavel.camel.yaml needs of Apache Camel. There is no code to compile. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>gavel-kafka</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <properties><camel>4.18.0</camel></properties>
  <dependencies>
    <dependency><groupId>org.apache.camel</groupId><artifactId>camel-main</artifactId><version>${camel}</version></dependency>
    <dependency><groupId>org.apache.camel</groupId><artifactId>camel-yaml-dsl</artifactId><version>${camel}</version></dependency>
    <dependency><groupId>org.apache.camel</groupId><artifactId>camel-kafka</artifactId><version>${camel}</version></dependency>
    <dependency><groupId>org.apache.camel</groupId><artifactId>camel-http</artifactId><version>${camel}</version></dependency>
    <dependency><groupId>org.apache.camel</groupId><artifactId>camel-netty-http</artifactId><version>${camel}</version></dependency>
    <dependency><groupId>org.apache.camel</groupId><artifactId>camel-groovy</artifactId><version>${camel}</version></dependency>
    <dependency><groupId>org.apache.groovy</groupId><artifactId>groovy-json</artifactId><version>4.0.30</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>2.0.17</version></dependency>
  </dependencies>
</project>
