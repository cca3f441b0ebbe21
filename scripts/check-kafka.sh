#!/usr/bin/env bash
# Runs examples/kafka against bin/gavel and a real Kafka broker, and kills each of the three on the way.
# It needs Java 17, Maven and Python, and fetches Kafka and Camel from Maven Central.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
readonly JARS=${XDG_CACHE_HOME:-$HOME/.cache}/gavel/kafka ROUND=100 PATIENCE=240
scratch=$(mktemp -d)
trap 'disown -a; kill -KILL ${broker:-} ${gavel:-} ${camel:-} ${readers[@]:-} 2>/dev/null || true; rm -rf "$scratch"' EXIT

fail() {
	tail -n 15 "$scratch"/{*.log,verdicts,rejected} >&2 || true
	echo "check-kafka: $*" >&2
	exit 1
}

# await WHAT COMMAND... repeats the command until it succeeds.
await() {
	local deadline=$((SECONDS + PATIENCE))
	until "${@:2}"; do
		((SECONDS < deadline)) || fail "gave up waiting until $1"
		sleep 0.2
	done
}

fetch() { mvn --quiet --batch-mode --file "$2" org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies -DoutputDirectory="$JARS/$1"; }
rm -rf "$JARS"
fetch camel examples/kafka/pom.xml
fetch broker examples/kafka/broker/pom.xml

read -r kafka_port controller_port api_port hook_port < <(python3 -c 'import socket; print(*[s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in range(4)]])')
for variable in "${!GAVEL_@}"; do unset "$variable"; done
GAVEL_TOKEN=$(openssl rand -hex 24) WEBHOOK_SECRET=whsec_$(openssl rand -base64 32)
export KAFKA_BROKERS=127.0.0.1:$kafka_port GAVEL_URL=http://127.0.0.1:$api_port WEBHOOK_LISTEN=127.0.0.1:$hook_port GAVEL_TOKEN WEBHOOK_SECRET
sed "s/127.0.0.1:7421/$WEBHOOK_LISTEN/" examples/kafka/webhooks.yaml >"$scratch/webhooks.yaml"
cat >"$scratch/kafka.properties" <<END
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:$controller_port
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://$KAFKA_BROKERS,CONTROLLER://127.0.0.1:$controller_port
advertised.listeners=PLAINTEXT://$KAFKA_BROKERS
log.dirs=$scratch/kafka
num.partitions=3
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
END

# jvm JARS CLASS ARGUMENT... replaces its shell, so that the job's id is the program's.
jvm() { exec java -Xmx512m -XX:TieredStopAtLevel=1 -Dfile.encoding=UTF-8 -cp "$JARS/$1/*" "${@:2}"; }
listens() { (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }
start_broker() { jvm broker kafka.Kafka "$scratch/kafka.properties" >>"$scratch/broker.log" 2>&1 & broker=$! && await "Kafka listens" listens "$kafka_port"; }
start_camel() {
	jvm camel -Dorg.slf4j.simpleLogger.log.org.apache.kafka=warn -Dcamel.main.routes-include-pattern=file:examples/kafka/gavel.camel.yaml org.apache.camel.main.Main >>"$scratch/camel.log" 2>&1 &
	camel=$! && await "Camel listens" listens "$hook_port"
}
start_gavel() {
	GAVEL_TOKENS=kafka:submitter:$GAVEL_TOKEN bin/gavel serve --playbook testdata/returns.yaml --data "$scratch/data" --nats-listen 127.0.0.1:0 \
		--listen "127.0.0.1:$api_port" --webhooks "$scratch/webhooks.yaml" 2>>"$scratch/gavel.log" &
	gavel=$!
}
end() { { kill -KILL "$1" && wait "$1"; } 2>/dev/null || true; }
produce() { (jvm broker org.apache.kafka.tools.ConsoleProducer --bootstrap-server "$KAFKA_BROKERS" --topic gavel-cases 2>>"$scratch/producer.log"); }
follow() {
	jvm broker org.apache.kafka.tools.consumer.ConsoleConsumer --bootstrap-server "$KAFKA_BROKERS" --topic "gavel-$1" --from-beginning \
		--formatter-property print.key=true >"$scratch/$1" 2>>"$scratch/consumer.log" &
	readers+=($!)
}
cases() { for i in $(seq "$ROUND"); do echo "{\"id\": \"订单 $1.$i\", \"facts\": {\"price\": $i, \"days\": 5}}"; done; }
verdicts() { sed -nE 's|^returns/(订单 [0-9]+\.([0-9]+))\t.*"outcome":"refund".*"amount":\2[,}].*|\1|p' "$scratch/verdicts"; }
has() { (($(verdicts | sort -u | wc -l) >= $1)); }

(jvm broker kafka.tools.StorageTool format --cluster-id gavel-check-kafka-0001 --config "$scratch/kafka.properties") >>"$scratch/broker.log" 2>&1
start_broker && start_gavel && start_camel
follow verdicts && follow rejected

echo "Cases, a repeat, and two that cannot be accepted"
{ cases 1 && cases 1 && echo 'not JSON' && echo '{"id": "x", "playbook": "nobody"}'; } | produce
await "the first round is back" has "$ROUND"
await "both refusals are back" eval '[[ $(sort -u "$scratch/rejected" | wc -l) == 2 ]]'
[[ $(curl --silent --output /dev/null --write-out '%{http_code}' "http://$WEBHOOK_LISTEN/events" --header "webhook-timestamp: $(date +%s)" \
	--header 'webhook-signature: v1,AAAA' --json '{"data": {"id": "unsigned"}}') == 401 ]] || fail "an event with a wrong signature was not refused"

echo "Gavel is down while cases arrive, and Camel is killed while it holds them"
end "$gavel"
cases 2 | produce
await "Camel has tried" grep -q 'Connection refused' "$scratch/camel.log"
end "$camel" && start_gavel && start_camel
await "the second round is back" has $((2 * ROUND))

echo "Kafka is down while verdicts are due"
end "$broker"
cases 3 | curl --silent --show-error --fail --output /dev/null "$GAVEL_URL/v1/batch" --header "Authorization: Bearer $GAVEL_TOKEN" --data-binary @-
sleep 3
end "$camel" && start_broker && start_camel
await "the third round is back" has $((3 * ROUND))

! grep -q unsigned "$scratch/verdicts" || fail "an event with a wrong signature reached Kafka"
echo "All $((3 * ROUND)) verdicts came back with the right amount."
