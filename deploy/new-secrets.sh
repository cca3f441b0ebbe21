#!/bin/sh
# Prints new passwords and an admin's token, as an env file for Compose or for kubectl.
set -eu

for user in GAVEL PRODUCER SUBSCRIBER ROUTE; do
	random=$(od -An -N24 -tx1 /dev/urandom)
	# NATS parses a variable as configuration, so one that starts with a digit may be read as a number.
	echo "NATS_${user}_PASSWORD=p$(echo "$random" | tr -d ' \n')"
done
echo "POSTGRES_PASSWORD=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
echo "GAVEL_TOKENS=admin:admin:$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
